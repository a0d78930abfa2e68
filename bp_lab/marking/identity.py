"""Whose each hand-in is. There are two witnesses: its lab.toml, and the name that it came under.

If they agree, or only one speaks, that is the student. Otherwise it gets a row of its own, and
the teacher decides.
"""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath

from bp_lab.marking.ledger import HandIn, Ledger, Row
from bp_lab.marking.names import is_same_name, is_same_number, named_in, pieces, spelling
from bp_lab.marking.work import Work

Works = Mapping[str, Work]  # by the hand-in's digest


def enrol(ledger: Ledger, roster: list[Row]) -> None:
    """A row that has the number under another name stays that person's, until the teacher says."""
    for row in ledger.rows:
        if any(
            is_same_number(row.number, own.number) or is_same_name(row.name, own.name)
            for own in roster
        ):
            row.on_roster = False  # this roster may have corrected it

    for entry in roster:
        same = [row for row in ledger.rows if is_same_student(row, entry.number, entry.name)]
        row = same[0] if same else ledger.entered(entry)
        row.on_roster = True
        row.aliases = list(dict.fromkeys(row.aliases + entry.aliases))


def is_same_student(row: Row, number: str, name: str) -> bool:
    both_nameless = not spelling(row.name) and not spelling(name)
    fewer, more = sorted((set(pieces(text)) for text in (row.name, name)), key=len)
    lacks_middle_name = name.isascii() and len(fewer) > 1 and fewer <= more
    same_name = both_nameless or lacks_middle_name or is_same_name(row.name, name)
    return not row.is_doubt and is_same_number(row.number, number) and same_name


def assign(ledger: Ledger, works: Works, undecided: list[HandIn]) -> None:
    """Give these hand-ins their rows. The labs go first, since a PDF may be one of theirs."""
    undecided = sorted(undecided, key=lambda h: (not works[h.digest].is_lab, h.saved))
    witnesses = Witnesses(ledger, works, undecided)
    for hand_in in undecided:
        stated, uploader = witnesses.stated(hand_in), witnesses.uploader(hand_in)
        agreed = stated & uploader if stated and uploader else stated | uploader
        candidates = stated | uploader

        if len(agreed) == 1 and not witnesses.contradicts_itself(hand_in):
            (student,) = agreed
            same_name = is_same_name(student.name, works[hand_in.digest].name)
            hand_in.is_confirmed = bool(uploader) or same_name
            if witnesses.may_join(hand_in, student):
                hand_in.row = ledger.entered(student).id
                continue
        leave_in_doubt(ledger, hand_in, works[hand_in.digest], candidates)


def leave_in_doubt(ledger: Ledger, hand_in: HandIn, work: Work, candidates: set[Row]) -> None:
    if not hand_in.row:
        hand_in.row = ledger.entered(Row(name=work.name, is_doubt=True)).id
    ledger.row(hand_in.row).candidates = sorted(row.id for row in candidates if row.id)


class Witnesses:
    def __init__(self, ledger: Ledger, works: Works, undecided: list[HandIn]) -> None:
        self.ledger, self.works = ledger, works
        self.students = [row for row in ledger.rows if not row.is_doubt]
        named_first = sorted(undecided, key=lambda hand_in: not works[hand_in.digest].name)
        for hand_in in named_first:
            work = works[hand_in.digest]
            if work.number and not self.stated(hand_in):  # a student whom nobody has listed
                self.students.append(Row(work.number, work.name))

        # The numbers in the labs under each folder or zip. A class's folder names nobody.
        self.numbers_under: dict[PurePosixPath, set[str]] = defaultdict(set)
        for hand_in in ledger.hand_ins:
            for place in PurePosixPath(hand_in.path).parents:
                self.numbers_under[place].add(spelling(works[hand_in.digest].number))

    def stated(self, hand_in: HandIn) -> set[Row]:
        """Those whom its lab.toml may mean. A loose PDF speaks if it is that of a lab."""
        work = self.works[hand_in.digest]
        if not work.is_lab:
            return self.authors_of(hand_in.digest)

        by_number, by_name = self.by_number(work), self.by_name(work)
        if not (work.number and work.name):
            return by_number | by_name
        return by_number & by_name or {row for row in by_number | by_name if row.on_roster}

    def contradicts_itself(self, hand_in: HandIn) -> bool:
        """Whether it has one listed student's number, and another's name."""
        work = self.works[hand_in.digest]
        by_number, by_name = (
            {row for row in rows if row.on_roster}
            for rows in (self.by_number(work), self.by_name(work))
        )
        return bool(by_number and by_name and not by_number & by_name)

    def by_number(self, work: Work) -> set[Row]:
        return {row for row in self.students if is_same_number(row.number, work.number)}

    def by_name(self, work: Work) -> set[Row]:
        return {row for row in self.students if is_same_name(row.name, work.name)}

    def authors_of(self, digest: str) -> set[Row]:
        labs = [h for h in self.ledger.hand_ins if h.row and digest in self.works[h.digest].reports]
        return {self.ledger.row(lab.row) for lab in labs} & set(self.students)

    def uploader(self, hand_in: HandIn) -> set[Row]:
        """Those whom its name, or that of a folder of its own, may mean."""
        path = PurePosixPath(hand_in.path)
        own_folders = [place for place in path.parents if len(self.numbers_under[place] - {""}) < 2]
        named = [named_in(place.name, self.students) for place in (path, *own_folders)]
        speaking = [students for students in named if students]
        if not speaking:
            return set()
        return set.intersection(*speaking) or set.union(*speaking)

    def may_join(self, hand_in: HandIn, student: Row) -> bool:
        """A mistyped number must not put two people's work in one row."""
        work = self.works[hand_in.digest]
        for earlier in self.ledger.hand_ins:
            other = self.works[earlier.digest]
            if not (student.id and earlier.row == student.id and work.is_lab and other.is_lab):
                continue
            if self.may_be_a_namesakes(hand_in, student):
                return False
            same_claim = spelling(work.name) == spelling(other.name)
            if not (same_claim or (hand_in.is_confirmed and earlier.is_confirmed)):
                return False
        return True

    def may_be_a_namesakes(self, hand_in: HandIn, student: Row) -> bool:
        """Whether a namesake has handed in nothing, and only a number tells them apart."""
        if self.uploader(hand_in) == {student}:
            return False

        others = [other for other in self.students if other is not student]
        namesakes = [other for other in others if is_same_name(other.name, student.name)]
        return not all(map(self.has_handed_in, namesakes))

    def has_handed_in(self, student: Row) -> bool:
        if any(hand_in.row == student.id for hand_in in self.ledger.hand_ins):
            return True
        stated_numbers = {spelling(work.number) for work in self.works.values()}
        return spelling(student.number) in stated_numbers
