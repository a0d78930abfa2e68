"""A released notebook beside the student's copy of it, and their work in today's.

Cells are told apart by their ids, and texts by their fingerprints.
"""

import ast
import builtins
import re
from typing import Any

from nbformat import NotebookNode

import bp_lab
from bp_lab.language import _, later
from bp_lab.language.editions import paragraphs, tags
from bp_lab.project.authorship import fingerprint
from bp_lab.project.usage import nodes

Cells = dict[str, Any]  # a release's, by id: each one's texts in every edition, and its tags
# Tags are merged, and the others go with the old outputs. All other metadata is kept.
NOT_COPIED = {"tags", "execution", "widgets", "language_info"}
NOT_CARRIED = later("your changes to this code are not in today's. Make them again.")


def texts(cell: NotebookNode) -> list[str]:
    return [cell.source] if cell.cell_type == "code" else paragraphs(cell)


def is_as_supplied(cell: NotebookNode, released: Cells) -> bool:
    own = " ".join(map(fingerprint, texts(cell)))
    return own in released.get(cell.get("id", ""), {}).get("texts", [])


def own_code(notebook: NotebookNode, released: Cells) -> list[NotebookNode]:
    code = (cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip())
    return [cell for cell in code if not is_as_supplied(cell, released)]


def is_rearranged(notebook: NotebookNode, released: Cells) -> bool:
    """Whether supplied cells were moved, or supplied code was deleted."""
    ids = [cell.get("id") for cell in notebook.cells if cell.get("id") in released]
    return ids != [id for id, cell in released.items() if id in ids or cell["needed"]]


def merged(theirs: NotebookNode, released: Cells, new: NotebookNode) -> list[str]:
    """Put the student's words and tags into `new`. Gives the places that need a look."""
    places = {cell.id: cell for cell in new.cells}
    deleted = {id for id, old in released.items() if old["words"]}
    deleted -= {cell.get("id") for cell in theirs.cells}
    new.cells = [c for c in new.cells if c.id not in deleted or c.cell_type == "code"]
    new.metadata |= {key: value for key, value in theirs.metadata.items() if key not in NOT_COPIED}
    notes, after = [], 0
    last: list[NotebookNode] = []
    for number, cell in enumerate(theirs.cells, 1):
        old, today = released.get(cell.get("id")), places.get(cell.get("id"))
        if old and today and today.cell_type == cell.cell_type:
            after, note = new.cells.index(today) + 1, carry(cell, old, today)
        elif is_as_supplied(cell, released) or not cell.source.strip():
            untagged = not old or tags(cell) == old["tags"]
            note = "" if untagged else _("today's notebook has no such cell to take your tags.")
        elif cell.cell_type != "code":
            new.cells.insert(after, cell)
            after, note = after + 1, _("see whether your text still fits here.") if old else ""
        elif old:
            note = _(NOT_CARRIED)
        else:
            note = set_aside(cell, [c for c in new.cells if c.cell_type == "code"], last)
            last.append(cell)
        if note:
            notes.append(_("cell {}: {}").format(number, note))
    end = max(n for n, cell in enumerate(new.cells, 1) if cell.cell_type == "code")
    new.cells[end:end] = last
    return notes


def carry(cell: NotebookNode, old: Any, today: NotebookNode) -> str:
    """Paragraphs that were only added go below today's. Otherwise the student's text stands."""
    gone = set(old["tags"]) - set(tags(cell))
    added = [tag for tag in tags(cell) if tag not in old["tags"]]
    today.metadata.tags = [tag for tag in dict.fromkeys(tags(today) + added) if tag not in gone]
    for key, value in cell.metadata.items():
        if key not in NOT_COPIED and value != old.get("metadata", {}).get(key):
            today.metadata[key] = value
    marks = list(map(fingerprint, texts(cell)))
    if " ".join(marks) in old["texts"]:
        return ""
    if cell.cell_type == "code":
        return _(NOT_CARRIED)
    today.update({"attachments": cell.attachments} if "attachments" in cell else {})
    kept = [own.split() for own in old["texts"] if set(own.split()) <= set(marks)]
    whole = kept[0] if kept else []
    same = " ".join(map(fingerprint, texts(today))) in old["texts"]
    if whole and not same:
        own = [text for text in texts(cell) if fingerprint(text) not in whole]
        today.source = "\n\n".join([today.source, *own])
        return ""
    today.source = cell.source
    stale = not same and "answer" not in tags(cell)
    return _("your text stands in place of one that has been rewritten since.") if stale else ""


def set_aside(cell: NotebookNode, todays: list[NotebookNode], earlier: list[NotebookNode]) -> str:
    """An added cell goes after today's code. It runs only if it needs nothing of the old code."""
    known = {*dir(builtins), "s", "data", "display"} - {"get_ipython"}
    for other in *todays, *earlier, cell:
        for node in nodes(other) if "skip-execution" not in tags(other) else ():
            if isinstance(node, ast.alias):
                known.add(node.asname or node.name.partition(".")[0])
            elif other not in todays and not isinstance(getattr(node, "ctx", 0), ast.Load):
                known |= {getattr(node, part, "") for part in ("id", "name", "arg")}
    read = {node.id for node in nodes(cell) if isinstance(node, ast.Name)}
    if read <= known and not outdated(cell.source):
        return _("this cell of yours now stands after the chapter's code.")
    cell.metadata.tags = [*tags(cell), "skip-execution"]
    return _(
        "this cell of yours now stands after the chapter's code, and a build skips it, since it"
        " uses names of the old code. Mend it, and take off its tag skip-execution."
    )


def outdated(code: str) -> list[str]:
    """The names in this code that the lab no longer has, or the core may not."""
    gone = [name for name in re.findall(r"\blab\.(\w+)", code) if name not in dir(bp_lab)]
    return gone + re.findall(r"\bbp\.(?!Network|Config|train)(\w+)", code)
