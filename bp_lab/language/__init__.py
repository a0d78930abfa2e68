"""The language of the report, and the gettext catalogue behind it."""

import json
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

CATALOGUE = Path(__file__).parent / "zh.po"
WORDS = tomllib.loads(CATALOGUE.with_name("words.toml").read_text("utf-8"))
current = "en"


def use(language: str) -> None:
    """Make `_` speak this language from now on."""
    global current
    current = language


@cache
def releases() -> list[dict[str, Any]]:
    """What each earlier release supplied, the newest first."""
    files = sorted(Path(__file__).parent.with_name("releases").glob("*.json"), reverse=True)
    return [json.loads(path.read_bytes()) | {"number": int(path.stem)} for path in files]


@cache
def translations(language: str) -> dict[str, str]:
    """Our texts, keyed by their wording in the other language. A kept notebook has older ones."""
    from babel.messages.pofile import read_po

    with CATALOGUE.open("rb") as file:
        todays = [(str(m.id), str(m.string)) for m in read_po(file) if m.id and m.string]
    pairs = [pair for old in releases()[::-1] for pair in old["translations"].items()] + todays
    return dict(pairs) if language == "zh" else {zh: en for en, zh in pairs}


def _(text: str) -> str:
    """The text in the current language. Text that is not in the catalogue stays as written."""
    return text if current == "en" else translations(current).get(text, text)


def later(text: str) -> str:
    """Enter a text in the catalogue where it is defined; `_` translates it where it is used."""
    return text


def width(text: str) -> int:
    """How many columns the text fills, where a Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
