"""bp-lab mark: from a folder or a zip of hand-ins to marks.xlsx and answers.html."""

import shutil
import time
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.marking import (
    collecting,
    earlier,
    entries,
    examining,
    identity,
    likeness,
    page,
    roster,
    workbook,
)
from bp_lab.marking import ledger as ledgers
from bp_lab.marking.entries import Entry
from bp_lab.marking.handout import Handout
from bp_lab.marking.identity import Works
from bp_lab.marking.ledger import HandIn, Ledger, Row
from bp_lab.marking.workbook import Workbook
from bp_lab.project import folder

BACKUPS = "backups"


class Marked(NamedTuple):
    entries: list[Entry]  # in the workbook's order
    remarks: list[str]  # for the terminal


def mark(root: Path, given: Path, roster_file: Path | None, out: Path) -> Marked:
    if not folder.is_lab(root) or root.resolve().is_relative_to(given):
        raise LabError("Run this in the handout's folder, and name the hand-ins' folder or zip.")
    handout = Handout.read(root.resolve())
    enrolled = roster.read(roster_file) if roster_file else []

    out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / ".lock", timeout=0):
            return mark_into(out, handout, given, enrolled)
    except Timeout:
        raise LabError("Another marking is writing to {}. Wait for it to end.", out) from None


def mark_into(out: Path, handout: Handout, given: Path, enrolled: list[Row]) -> Marked:
    ledger = Ledger.read(out)
    open_workbook(ledger, handout)  # if it is damaged, say so before the long part
    pdfs_seen_before = {f"{examining.PDFS}/{pdf.name}" for pdf in out.glob(f"{examining.PDFS}/*")}

    arrival = 1 + max((hand_in.arrival for hand_in in ledger.hand_ins), default=0)
    for upload in collecting.uploads_in(given, out):
        ledger.take(upload, arrival)
    if not ledger.hand_ins and not ledger.rows:
        raise LabError("There is no hand-in in {}.", given)
    works = examining.works_of(ledger, handout, given)

    book = open_workbook(ledger, handout)  # again, since the teacher may have saved it meanwhile
    identity.enrol(ledger, enrolled)
    marked_earlier = claim_earlier_rows(ledger, works, pdfs_seen_before)
    identity.assign(ledger, works, undecided(ledger, book))

    by_id = entries.gathered(ledger, works, book)
    book.add_missing_rows(sorted(ledger.rows, key=lambda row: (row.is_doubt, row.number, row.id)))
    in_order = sorted(by_id.values(), key=lambda entry: book.lines[entry.row.id])
    for entry in in_order:
        if entry.hand_ins and entry.hand_ins[0] in marked_earlier:
            earlier.credit_marks_to(entry)
        entries.flag_changes(entry, book)
    groups = flag_all(by_id, in_order, handout, book)

    remarks = show_status(in_order, book)
    save(ledger, book)
    page.write(out, in_order, works, handout, groups, book)
    return Marked(in_order, remarks)


def open_workbook(ledger: Ledger, handout: Handout) -> Workbook:
    columns = workbook.columns_for(handout.questions)
    book = workbook.opened(ledger.out / workbook.FILE, columns)
    if earlier.is_earlier(book):
        earlier.take_over(book, ledger, handout.questions)
        earlier.keep_page(ledger.out)
    return Workbook(book, columns, ledger)


def claim_earlier_rows(ledger: Ledger, works: Works, pdfs: set[str]) -> list[HandIn]:
    """The new hand-ins that bp-lab 0.3 had shown already. Those of its nameless rows go there."""
    seen = []
    for hand_in in (hand_in for hand_in in ledger.hand_ins if not hand_in.row):
        pdf = works[hand_in.digest].pdf
        rows = [row for row in ledger.rows if earlier.had(row, hand_in)]
        if pdf in pdfs or (rows and not pdf):
            seen.append(hand_in)
            if len(rows) == 1:
                hand_in.row = rows[0].id
    return seen


def undecided(ledger: Ledger, book: Workbook) -> list[HandIn]:
    """The new hand-ins. A doubt that the teacher has not touched is looked at again too."""

    def is_open(row: Row) -> bool:
        return row.is_doubt and not book.marks_typed(row) and not book.owner_typed(row)

    return [own for own in ledger.hand_ins if not own.row or is_open(ledger.row(own.row))]


def flag_all(
    by_id: dict[int, Entry], in_order: list[Entry], handout: Handout, book: Workbook
) -> list[likeness.Group]:
    entries.flag_doubts(by_id, book)
    entries.flag_identities(in_order)
    entries.flag_twins(in_order)
    entries.flag_seeds(in_order, handout)
    labs = [entry for entry in in_order if entry.work.is_lab]
    return [*likeness.in_answers(labs, handout.questions), *likeness.in_code(labs)]


def show_status(in_order: list[Entry], book: Workbook) -> list[str]:
    """Fill in our columns. Gives what the teacher must be told, since the workbook cannot."""
    remarks = []
    for entry in in_order:
        status = {
            "flags": "\n".join(entry.all_flags),
            "results": entry.work.results,
            "passed": entry.passed,
            "answered": str(len(entry.work.answers)) if entry.work.is_lab else "",
            "files": "; ".join(hand_in.path for hand_in in entry.hand_ins),
        }
        for key, text in status.items():
            if not book.show(entry.row, key, text):
                told = _("You have typed in {}, so only the page has this of {}: {}")
                remarks.append(told.format(book.address(entry.row, key), entry.title, text))

    for column in book.added:
        if column.takes_marks:
            told = _("{} has a new column, on the right. Add it to the totals.")
            remarks.append(told.format(column.heading.partition("\n")[0]))
    return remarks


def save(ledger: Ledger, book: Workbook) -> None:
    """The ledger goes first: it may know more than the workbook, but never less."""
    files = [ledger.out / name for name in (workbook.FILE, ledgers.FILE)]
    if files[0].exists():
        stamp = time.strftime("%Y-%m-%d %H.%M.%S")
        folders = (ledger.out / BACKUPS / f"{stamp}{'+' * n}" for n in count())
        backup = next(place for place in folders if not place.exists())
        backup.mkdir(parents=True)
        for file in filter(Path.exists, files):
            shutil.copy2(file, backup)
    ledger.save()
    book.book.save(files[0])
