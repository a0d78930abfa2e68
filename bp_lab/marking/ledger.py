"""What marking remembers from one run to the next: the rows, and whose each hand-in is.

It only grows. The hand-ins themselves are copied beside it, so that every run has them all.
"""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bp_lab.errors import LabError
from bp_lab.marking.collecting import Upload
from bp_lab.project import folder

FILE, COPIES = "ledger.json", "hand-ins"
FORMAT = 1
UNSAFE_IN_A_NAME = re.compile(r"[^\w ()+-]+")


@dataclass(eq=False)
class Mark:
    """A cell that the teacher has filled in."""

    text: str
    work: str  # the fingerprint of what the page showed when it was typed


@dataclass(eq=False)
class Row:
    """A student, or a hand-in whose student is in doubt. It never comes to mean another."""

    number: str = ""
    name: str = ""
    id: int = 0  # 0 until it is in the ledger
    on_roster: bool = False
    aliases: list[str] = field(default_factory=list)  # what else the roster knows them by
    is_doubt: bool = False
    candidates: list[int] = field(default_factory=list)  # of a doubt: the rows it might belong to
    earlier_paths: list[str] = field(default_factory=list)  # marked by a bp-lab that kept no copy
    belongs_to: str = ""  # as the teacher typed it, in case they delete the row
    shown: str = ""  # the fingerprint of the work that the last page showed
    marks: dict[str, Mark] = field(default_factory=dict)  # by column
    written: dict[str, list[str]] = field(default_factory=dict)  # all we have put in each column

    @staticmethod
    def from_json(stored: dict) -> "Row":
        row = Row(**stored)
        row.marks = {heading: Mark(**mark) for heading, mark in stored["marks"].items()}
        return row

    @property
    def label(self) -> str:
        return f"#{self.id}"

    @property
    def title(self) -> str:
        return f"{self.number} {self.name}".strip() or self.label


@dataclass(eq=False)
class HandIn:
    path: str  # as it was uploaded
    saved: list[int]  # the year, and so on down to the second
    digest: str
    copy: str  # in the folder of copies
    arrival: int  # the run of marking that brought it
    fault: str = ""
    row: int = 0  # 0 until it is known whose it is
    is_confirmed: bool = False  # whether more than a number says so


@dataclass
class Ledger:
    out: Path
    rows: list[Row] = field(default_factory=list)
    hand_ins: list[HandIn] = field(default_factory=list)

    @staticmethod
    def read(out: Path) -> "Ledger":
        if not (out / FILE).exists():
            return Ledger(out)
        try:
            stored = json.loads((out / FILE).read_bytes())
            is_later = stored["format"] > FORMAT
            rows = list(map(Row.from_json, stored["rows"]))
            hand_ins = [HandIn(**hand_in) for hand_in in stored["hand_ins"]]
        except (ValueError, KeyError, TypeError):
            raise LabError(
                "{} is damaged. Put back its last copy from backups/.", out / FILE
            ) from None
        if is_later:
            raise LabError("{} was made by a later bp-lab. Install that one.", out)
        return Ledger(out, rows, hand_ins)

    def save(self) -> None:
        stored = {
            "format": FORMAT,
            "rows": list(map(asdict, self.rows)),
            "hand_ins": list(map(asdict, self.hand_ins)),
        }
        folder.replace(self.out / FILE, json.dumps(stored, indent=1, ensure_ascii=False))

    def row(self, id: int) -> Row:
        return self.rows[id - 1]

    def entered(self, row: Row) -> Row:
        if not row.id:
            self.rows.append(row)
            row.id = len(self.rows)
        return row

    def copy_of(self, hand_in: HandIn) -> Path:
        return self.out / COPIES / hand_in.copy

    def take(self, upload: Upload, arrival: int) -> None:
        """Keep a copy of the upload, unless an earlier run has had it under the same name."""
        digest = hashlib.sha256(upload.content).hexdigest()
        earlier = [own for own in self.hand_ins if own.arrival < arrival]
        there = [own for own in earlier if is_same_place(own.path, upload.path)]
        known = [own for own in there if own.digest == digest]
        was_replaced = known and there[-1].digest != digest
        if not known or (was_replaced and list(upload.saved) > there[-1].saved):
            copy = self.free_name(upload)
            known = [HandIn(upload.path, list(upload.saved), digest, copy, arrival, upload.fault)]
            self.hand_ins += known

        path = self.copy_of(known[0])
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(upload.content)

    def free_name(self, upload: Upload) -> str:
        last_parts = upload.path.removesuffix(upload.ending).split("/")[-3:]
        words = UNSAFE_IN_A_NAME.sub(" ", " - ".join(last_parts))[-60:].strip()
        ending = upload.ending if re.fullmatch(r"\.[a-z\d]{1,6}", upload.ending) else ""
        return f"{len(self.hand_ins) + 1:03} {words}{ending}"


def is_same_place(old_path: str, new_path: str) -> bool:
    """The teacher may give the platform's zip one day, and a new one or a folder the next."""
    old, new = old_path.split("/"), new_path.split("/")
    if len(old) > 1 and old[0].lower().endswith(".zip"):
        del old[0]
    shorter = min(len(old), len(new))
    return old[-shorter:] == new[-shorter:]
