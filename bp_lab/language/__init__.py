"""The language of the report, and the gettext catalogue behind it."""

import unicodedata
from functools import cache
from pathlib import Path

CATALOGUE = Path(__file__).parent / "zh.po"
current = "en"


def use(language: str) -> None:
    """Make `_` speak this language from now on."""
    global current
    current = language


@cache
def translations(language: str) -> dict[str, str]:
    """Our texts, keyed by their wording in the other language."""
    from babel.messages.pofile import read_po

    with CATALOGUE.open("rb") as file:
        chinese = {str(m.id): str(m.string) for m in read_po(file) if m.id and m.string}
    return chinese if language == "zh" else {zh: en for en, zh in chinese.items()}


def _(text: str) -> str:
    """The text in the current language. Text that is not in the catalogue stays as written."""
    return text if current == "en" else translations(current).get(text, text)


def later(text: str) -> str:
    """Enter a text in the catalogue where it is defined; `_` translates it where it is used."""
    return text


def width(text: str) -> int:
    """How many columns the text fills, where a Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
