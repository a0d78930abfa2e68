"""answers.html: the class, everyone's answers by question, their code, and each student's files."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from bp_lab import language
from bp_lab.language import _
from bp_lab.marking import excerpts, workbook
from bp_lab.marking.entries import Entry
from bp_lab.marking.handout import Handout
from bp_lab.marking.identity import Works
from bp_lab.marking.ledger import COPIES
from bp_lab.marking.likeness import Group
from bp_lab.marking.workbook import Workbook
from bp_lab.project import authorship, core, folder
from bp_lab.report.document.markup import CONTROL
from bp_lab.report.formats import page
from bp_lab.report.running import outputs

FILE = "answers.html"
MOST_LINES = 400  # of a function


class Version(NamedTuple):
    """One text of a function, with all who wrote it."""

    code: str
    authors: list[Entry]


def write(
    out: Path,
    entries: list[Entry],
    works: Works,
    handout: Handout,
    groups: list[Group],
    book: Workbook,
) -> None:
    """`entries` are in the workbook's order."""
    html = page.rendered(
        FILE,
        language=language.current,
        entries=entries,
        works=works,
        questions=handout.questions,
        question_html=lambda question: excerpts.question_as_html(question, out),
        groups=groups,
        functions=functions_of(entries),
        verdict=verdict,
        mark_cell=lambda entry, question: book.address(entry.row, workbook.key_of(question)),
        code_cell=lambda entry: book.address(entry.row, workbook.CODE),
        copy_address=lambda hand_in: f"{COPIES}/{quote(hand_in.copy)}",
        listed=lambda code: page.listing(outputs.shortened(code, MOST_LINES), "python"),
    )
    folder.replace(out / FILE, CONTROL.sub("", html))


def functions_of(entries: list[Entry]) -> dict[str, list[Version]]:
    """The exercise's functions first, in its order."""
    written = dict.fromkeys(name for entry in entries for name in entry.work.code)
    blanks = [name for name in authorship.supplied()["blanks"] if name in written]

    functions = {}
    for name in dict.fromkeys([*blanks, *written]):
        authors: dict[str, list[Entry]] = {}
        for entry in entries:
            if name in entry.work.code:
                lines = [line.rstrip() for line in entry.work.code[name].splitlines()]
                authors.setdefault("\n".join(lines), []).append(entry)
        functions[name] = [Version(code, own) for code, own in authors.items()]
    return functions


def verdict(entry: Entry, function: str) -> str:
    """That of the student's own check. Empty if the function is right, or was not checked."""
    verdicts = entry.work.verdicts
    if core.FILE in verdicts:
        return _("the file does not run")
    word = verdicts.get(function, "right")
    return "" if word == "right" else _(word)
