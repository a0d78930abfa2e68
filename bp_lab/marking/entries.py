"""Each row with its work as it stands now, and all that the teacher should be told of it."""

from calendar import timegm
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from bp_lab.language import _
from bp_lab.language.prose import listed
from bp_lab.marking.handout import Handout, digest_of
from bp_lab.marking.identity import Works
from bp_lab.marking.ledger import HandIn, Ledger, Mark, Row
from bp_lab.marking.names import is_same_name, is_same_number
from bp_lab.marking.work import Work
from bp_lab.marking.workbook import Workbook
from bp_lab.project import config

SAME_TIME = 60  # seconds; a platform stamps all of a download's files within moments
MOST_NAMED = 4


@dataclass(eq=False)
class Entry:
    row: Row
    hand_ins: list[HandIn] = field(default_factory=list)  # the one that is marked comes first
    work: Work = field(default_factory=Work)  # of that one
    fingerprint: str = ""  # of all that is there to mark
    flags: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        if self.row.is_doubt:
            return f"{self.row.label} {self.row.name}".strip()
        return self.row.title

    @property
    def passed(self) -> str:
        verdicts = dict(self.work.verdicts)
        if len(verdicts) > 1:
            verdicts.pop("train", None)
        right = list(verdicts.values()).count("right")
        return f"{right} / {len(verdicts)}" if verdicts else ""

    @property
    def all_flags(self) -> list[str]:
        differences = [difference.told for difference in self.work.differences]
        return [*self.flags, *self.work.flags, *differences]


def gathered(ledger: Ledger, works: Works, book: Workbook) -> dict[int, Entry]:
    """By the row's id. A row that the teacher has given to another passes its hand-ins on."""
    owners = {row.id: owner_of(row, ledger, book) for row in list(ledger.rows)}
    entries = {row.id: Entry(row) for row in ledger.rows}
    for hand_in in ledger.hand_ins:
        entries[(owners[hand_in.row] or ledger.row(hand_in.row)).id].hand_ins.append(hand_in)

    for entry in entries.values():
        choose_attempt(entry, works)
    for id, owner in owners.items():
        tell_of_owner(entries[id], entries[owner.id] if owner else None, book)
    return entries


def owner_of(row: Row, ledger: Ledger, book: Workbook) -> Row | None:
    """The row that the teacher has named under "Belongs to". A new number gets a new row."""
    typed = row.belongs_to = book.owner_typed(row)
    if typed.startswith("#"):
        return next((other for other in ledger.rows if other.label == typed), None)

    same = [other for other in ledger.rows if is_same_number(other.number, typed)]
    if len(same) > 1:
        same = [other for other in same if other.on_roster]
    elif not same and any(map(str.isdigit, typed)):
        same = [ledger.entered(Row(typed, row.name))]
    return same[0] if len(same) == 1 else None


def tell_of_owner(entry: Entry, owner: Entry | None, book: Workbook) -> None:
    typed = book.owner_typed(entry.row)
    if typed and owner is None:
        told = _('"{}" names no one student. Type a student number, or a label such as #7.')
        entry.flags.append(told.format(typed))
    if owner is None or owner is entry:
        return

    if not entry.hand_ins:
        entry.work = Work(results=_("its work is now under {}").format(owner.title))
    if book.marks_typed(entry.row) and not book.marks_typed(owner.row):
        told = _("This work was marked in row {}. Copy the marks here.")
        owner.flags.append(told.format(entry.row.label))


def choose_attempt(entry: Entry, works: Works) -> None:
    """The latest lab, or with none the latest file. "report (1).zip" follows "report.zip"."""

    def order(hand_in: HandIn) -> tuple:
        work = works[hand_in.digest]
        name = PurePosixPath(hand_in.path).stem
        return work.is_lab, bool(work.pdf), hand_in.saved, hand_in.arrival, len(name), name

    entry.hand_ins.sort(key=order, reverse=True)
    if not entry.hand_ins:
        entry.work = Work(results=absence_of(entry.row))
        return

    latest = entry.hand_ins[0]
    entry.work = works[latest.digest]
    others = [own for own in entry.hand_ins if own.digest != latest.digest]
    labs = [own for own in others if works[own.digest].is_lab]
    documents = [own for own in others if own not in labs and own.digest not in entry.work.reports]
    entry.fingerprint = digest_of([latest.digest, sorted({own.digest for own in documents})])

    rivals = labs if entry.work.is_lab else [own for own in others if works[own.digest].pdf]
    if not all(is_surely_before(rival, latest) for rival in rivals):
        told = _("The dates do not tell which attempt is the last. This is {}.")
        entry.flags.append(told.format(latest.path))
    for own in documents:
        if own.fault:
            entry.flags.append(f"{own.path}: {works[own.digest].results}")


def absence_of(row: Row) -> str:
    if row.earlier_paths:
        return _("from an earlier marking")
    return _("its work is now under its student") if row.is_doubt else _("not handed in")


def is_surely_before(rival: HandIn, latest: HandIn) -> bool:
    if rival.arrival != latest.arrival:
        return rival.arrival < latest.arrival
    try:
        return timegm(tuple(latest.saved)) - timegm(tuple(rival.saved)) > SAME_TIME
    except ValueError:  # a zip may hold any date
        return False


def flag_changes(entry: Entry, book: Workbook) -> None:
    """A mark that is new since the last run was given to the work that that run showed."""
    row = entry.row
    marks = {}
    for heading, text in book.marks_typed(row).items():
        known = row.marks.get(heading)
        marks[heading] = known if known and known.text == text else Mark(text, row.shown)
    row.marks, row.shown = marks, entry.fingerprint

    stale = [heading for heading, mark in marks.items() if mark.work != entry.fingerprint]
    if stale and entry.hand_ins:
        entry.flags.insert(0, _("Changed since marked: {}.").format(", ".join(stale)))


def flag_doubts(entries: dict[int, Entry], book: Workbook) -> None:
    """Until the teacher decides, a doubt also shows beside those whom it may concern."""
    doubts = [
        entry
        for entry in entries.values()
        if entry.row.is_doubt and entry.hand_ins and not book.owner_typed(entry.row)
    ]
    for doubt in doubts:
        candidates = [entries[id] for id in doubt.row.candidates]
        doubt.flags.insert(0, why_in_doubt(doubt, candidates))
        for candidate in candidates:
            told = _("Row {} may be theirs: {}.")
            candidate.flags.append(told.format(doubt.row.label, doubt.hand_ins[0].path))

    for entry in entries.values():
        is_missing = entry.row.on_roster and not entry.hand_ins and not entry.row.earlier_paths
        unnamed = [doubt.row.label for doubt in doubts if entry.row.id not in doubt.row.candidates]
        if is_missing and unnamed:
            told = _("Some hand-ins have no student yet: {}.")
            entry.flags.append(told.format(listed(unnamed, MOST_NAMED)))


def why_in_doubt(doubt: Entry, candidates: list[Entry]) -> str:
    sentences = [_("Whose is this? It came as {}.").format(doubt.hand_ins[0].path)]
    stated = f"{doubt.work.number} {doubt.work.name}".strip()
    if stated:
        sentences.append(_("Its lab.toml says {}.").format(stated))
    if candidates:
        titles = [candidate.title for candidate in candidates]
        sentences.append(_("It may be that of {}.").format(listed(titles, MOST_NAMED)))
    return " ".join([*sentences, _('Type the student\'s number under "Belongs to".')])


def flag_identities(entries: list[Entry]) -> None:
    in_use = [entry for entry in entries if entry.hand_ins or not entry.row.belongs_to]
    students = [entry for entry in in_use if not entry.row.is_doubt]
    has_roster = any(entry.row.on_roster for entry in students)
    # Some platforms list their own ids, and not the students' numbers.
    numbers_count = any(is_same_number(own.row.number, own.work.number) for own in students)

    for entry in students:
        row, work = entry.row, entry.work
        others = [other for other in students if other is not entry]
        same_number = [o.title for o in others if is_same_number(o.row.number, row.number)]
        if same_number:
            entry.flags.append(_("The number is also that of {}.").format(listed(same_number)))
        namesakes = [o for o in others if is_same_name(o.row.name, row.name)]
        unsure = [o.title for o in namesakes if not (o.row.on_roster and row.on_roster)]
        if unsure:
            entry.flags.append(_("The name is also that of {}.").format(listed(unsure)))
        if (same_number or unsure) and entry.hand_ins and not row.on_roster:
            entry.flags.append(_('If that is this student, type their label under "Belongs to".'))
        if has_roster and entry.hand_ins and not row.on_roster:
            entry.flags.append(_("They are not on the roster."))

        other_number = numbers_count and work.number and not is_same_number(work.number, row.number)
        other_name = work.name and row.name and not is_same_name(work.name, row.name)
        if other_number or other_name:
            stated = f"{work.number} {work.name}".strip()
            entry.flags.append(_("Its lab.toml says {}.").format(stated))


def flag_twins(entries: list[Entry]) -> None:
    """The same lab, to the byte, under two names."""
    uploads: dict[str, list[tuple[Entry, HandIn]]] = {}
    for entry in entries:
        for hand_in in entry.hand_ins:
            uploads.setdefault(hand_in.digest, []).append((entry, hand_in))

    for entry in entries:
        if entry.work.is_lab or entry.work.pdf:
            marked = entry.hand_ins[0]
            twins = [
                twin.path
                for other, twin in uploads[marked.digest]
                if other is not entry or is_second_upload(twin, marked)
            ]
            if twins:
                told = _("The very same work was also handed in as {}.")
                entry.flags.append(told.format(listed(twins, MOST_NAMED)))


def is_second_upload(a: HandIn, b: HandIn) -> bool:
    """Not if one is only the other, unpacked beside it."""
    first, second = sorted(own.path.replace(".zip", "") + "/" for own in (a, b))
    return a.arrival == b.arrival and not second.startswith(first)


def flag_seeds(entries: list[Entry], handout: Handout) -> None:
    """Someone whose own seed another has taken is not flagged."""
    labs = [entry for entry in entries if entry.work.is_lab]
    for entry in labs:
        seed, number = entry.work.seed, entry.work.number
        if seed == handout.seed or (number and seed == config.seed_of(number)):
            continue
        sharing = [other.title for other in labs if other.work.seed == seed and other is not entry]
        if sharing:
            told = _("Seed {} is also that of {}.")
            entry.flags.append(told.format(seed, listed(sharing, MOST_NAMED)))
        elif handout.seed is None and handout.is_exercise:
            entry.flags.append(_("Seed {} is not their student number.").format(seed))
