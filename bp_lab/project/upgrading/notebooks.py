"""Carrying a student's work from a notebook of format 1 into today's."""

import ast
import re
from dataclasses import dataclass, field

import nbformat
from nbformat import NotebookNode, v4

from bp_lab.language import _, editions
from bp_lab.project import folder
from bp_lab.project.upgrading import code
from bp_lab.project.upgrading.prose import Prose
from bp_lab.project.upgrading.statements import Statement, sources_of, statements, unbound, without

SETUP = {"bp", "lab", "s", "data"}  # these mean the same in every chapter, then and now
RECALLED = (
    "# Your cells below use these values, as this chapter computed them before the upgrade.\n"
)


@dataclass
class Group:
    """Some of the student's cells in a row."""

    after: str  # the id of the last cell before them that today's notebook has too
    earlier: list[Statement]  # all the code that ran before them
    cells: list[NotebookNode] = field(default_factory=list)


def parsed(*cells: NotebookNode) -> list[Statement]:
    try:
        return [s for cell in cells if cell.cell_type == "code" for s in statements(cell.source)]
    except SyntaxError:
        return []


def renew_own(notebook: NotebookNode) -> tuple[NotebookNode | None, list[str]]:
    """A notebook with our helpers under their present names, or None if it calls none of them."""
    notes, changed = [], False
    for place, cell in enumerate(notebook.cells, 1):
        if cell.cell_type == "code":
            before, cell.source = cell.source, code.renamed(cell.source)
            changed |= cell.source != before
            if gone := code.GONE.search(cell.source):
                notes.append(
                    _('cell {} has "{}", which no longer works; see CHANGELOG.md.').format(
                        place, gone[0]
                    )
                )
    return notebook if changed else None, notes


def origin(theirs: NotebookNode, released: dict[str, str]) -> tuple[str, str]:
    """The language and the name that the notebook was released under."""
    ids, sources = {c.get("id") for c in theirs.cells}, {c.source for c in theirs.cells}

    def likeness(name: str) -> int:
        cells = nbformat.reads(released[name], 4).cells
        return sum((cell.id in ids) + (cell.source in sources) for cell in cells)

    language, _folder, name = max(
        (n for n in released if n.endswith(".ipynb")), key=likeness
    ).split("/")
    return language, name


def english_names(own: NotebookNode, english: NotebookNode) -> dict[str, str]:
    """The strings in a released notebook's code, with those in the same places in English."""

    def strings(notebook: NotebookNode) -> list[str]:
        nodes = (node for s in parsed(*notebook.cells) for node in ast.walk(s.node))
        return [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]

    pairs = zip(strings(own), strings(english), strict=True)
    return {
        text: name for text, name in pairs if not text.isascii() and not set(name) & set("\"'\\\n")
    }


def merge_notebook(
    theirs: NotebookNode, released: dict[str, str]
) -> tuple[NotebookNode, list[str]]:
    """Today's notebook with the student's work in it, and what could not be carried over."""
    language, name = origin(theirs, released)
    old, english = (nbformat.reads(released[f"{t}/notebooks/{name}"], 4) for t in (language, "en"))
    names = english_names(old, english)
    for cell in (cell for cell in [*theirs.cells, *old.cells] if cell.cell_type == "code"):
        cell.source = code.in_english(cell.source, names)
    new = editions.read(folder.shipped("notebooks") / name, language)
    groups, notes = carry_edits(theirs, old, new)
    place_groups(groups, new)
    new.cells = [cell for cell in new.cells if cell.source.strip()]
    return new, notes + renew_own(new)[1]


def carry_edits(
    theirs: NotebookNode, old: NotebookNode, new: NotebookNode
) -> tuple[list[Group], list[str]]:
    """Make the edits to our cells in `new`, and gather the student's own cells."""
    waiting, prose = {cell.id: cell for cell in old.cells}, Prose(new.cells)
    groups, notes, ran, after = [], [], [], ""
    group = None
    for place, cell in enumerate(theirs.cells, 1):
        released, own = waiting.pop(cell.get("id"), None), [cell]
        if released is not None and released.cell_type == cell.cell_type:
            after = cell.id if cell.id in {c.id for c in new.cells} else after
            group, own, lost = None, *edits(cell, released, old, new, prose)
            notes += [
                _("this edit in cell {} was not carried over:").format(place) + f"\n{text}"
                for text in lost
            ]
            ran += without(parsed(cell), parsed(*own))
        if own:
            if group is None:
                groups.append(group := Group(after, ran.copy()))
            group.cells += own
    for deleted in waiting.values():
        if deleted.cell_type == "markdown":
            prose.carry(v4.new_markdown_cell(), deleted)
    if any(cell.cell_type == "code" for cell in waiting.values()):
        notes.append(_("you had deleted some of its code cells, and today's are all there."))
    prose.write()
    return groups, notes


def edits(
    cell: NotebookNode, released: NotebookNode, old: NotebookNode, new: NotebookNode, prose: Prose
) -> tuple[list[NotebookNode], list[str]]:
    """A student's edits to one of our cells: those that become cells, and those that are lost."""
    if cell.cell_type == "markdown":
        text = "\n\n".join(prose.carry(cell, released))
        return [
            v4.new_markdown_cell(text, attachments=cell.get("attachments", {}))
        ] if text else [], []
    if cell.source == released.source:
        return [], []
    before, now = parsed(released), parsed(cell)
    if not now:
        return [], [Statement(ast.Pass(), cell.source or "…").quoted()]
    removed, lost, appended = without(before, now), [], []
    for changed in without(now, before):
        was = next((s for s in removed if s.name == changed.name), None)
        only_one = [s.name for s in parsed(*old.cells)].count(changed.name) == 1
        last = not without(now[now.index(changed) :], without(now, before))
        if was and code.carry(changed, was, only_one, new.cells):
            removed.remove(was)
        elif isinstance(changed.node, ast.Import | ast.ImportFrom) or (last and not removed):
            appended.append(changed.text)
        else:
            lost.append(changed.quoted())
    if removed and not lost:
        lost += [f"  - {statement.quoted().lstrip()}" for statement in removed]
    lost += [
        f"    {c}"
        for c in re.findall(r"(?m)(?:^|\s)(# .*)", cell.source)
        if c not in "".join([*appended, *lost])
    ]
    return [v4.new_code_cell("\n".join(appended))] if appended else [], lost


def place_groups(groups: list[Group], new: NotebookNode) -> None:
    """A group stays where it was, unless its code and the chapter's could be taken for each other.

    Then it goes to the end, after the old code that it depends on.
    """
    ours, moved, recalled = list(new.cells), False, set()
    end = next(
        (
            c
            for c in ours
            if "question" in editions.tags(c) and parsed(*ours[ours.index(c) :]) == []
        ),
        None,
    )
    for group in groups:
        place = next((i + 1 for i, cell in enumerate(ours) if cell.id == group.after), 0)
        own = parsed(*group.cells)
        needs = without(
            sources_of(unbound(own), group.earlier),
            [s for s in group.earlier if s.writes <= SETUP and s.writes],
        )
        written = {
            name
            for statement in own
            for name in statement.writes
            if not isinstance(statement.node, ast.Import | ast.ImportFrom)
        }
        imports = all(isinstance(s.node, ast.Import | ast.ImportFrom) for s in needs)
        moved |= bool(own) and (not imports or bool(written & unbound(parsed(*ours[place:]))))
        if own:  # it comes after the cell that sets up
            place = max(
                place, next(i + 1 for i, cell in enumerate(ours) if "lab.setup(" in cell.source)
            )
        fresh = [statement for statement in needs if statement not in recalled]
        recalled |= set(fresh)
        if fresh:
            text = "\n".join(statement.text for statement in fresh)
            group.cells.insert(0, v4.new_code_cell(text if imports else RECALLED + text))
        following = end if moved and own else ours[place] if place < len(ours) else None
        at = new.cells.index(following) if following is not None else len(new.cells)
        new.cells[at:at] = group.cells
