"""Comparing names and numbers by their letters and digits alone."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import permutations

from bp_lab.marking.ledger import Row

HAN = "\u3400-\u9fff"
PIECE = re.compile(rf"\d+|[{HAN}]|[^\W\d_{HAN}]+")  # a number, a Chinese character, or a word
MOST_PIECES = 8  # in a name
SHORTEST_NUMBER = 5  # a shorter one could stand in a file's name by chance


def pieces(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text).casefold()
    return PIECE.findall("".join(c for c in letters if not unicodedata.combining(c)))


def spelling(text: str) -> str:
    """A spreadsheet drops a number's leading zeros, so they do not count."""
    return "".join(pieces(text)).lstrip("0")


@lru_cache(maxsize=4096)
def spellings(name: str) -> frozenset[str]:
    """With the family name first or last."""
    parts = [part for part in map(spelling, re.split(r"[\s,，]+", name)) if part]
    whole = "".join(parts)
    found = set(map("".join, permutations(parts))) if len(parts) <= 4 else {whole}
    if re.fullmatch(f"[{HAN}]+", whole):
        found |= {whole[1:] + whole[0], whole[-1] + whole[:-1]}
    return frozenset(found - {""})


def is_same_name(a: str, b: str) -> bool:
    return spelling(a) in spellings(b) or spelling(b) in spellings(a)


def is_same_number(a: str, b: str) -> bool:
    return spelling(a) == spelling(b) != ""


def named_in(text: str, students: Iterable[Row]) -> set[Row]:
    """Those whom a file's or a folder's name may mean."""
    parts = pieces(text)
    runs = {
        "".join(parts[start:end]).lstrip("0")
        for start in range(len(parts))
        for end in range(start + 1, start + MOST_PIECES + 1)
    }
    meant: dict[str, set[Row]] = {}
    for student in students:
        ids = [text for text in (student.number, *student.aliases) if len(text) >= SHORTEST_NUMBER]
        for written in runs & {*map(spelling, ids), *spellings(student.name)}:
            meant.setdefault(written, set()).add(student)

    # 王伟东 is not also 王伟.
    whole = [meant[a] for a in meant if not any(a != b and a in b for b in meant)]
    if not whole:
        return set()
    return set.intersection(*whole) or set.union(*whole)
