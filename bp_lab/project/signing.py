"""Asking for the name and the student number, by which a teacher knows whose an exercise is."""

import re
import sys
from pathlib import Path

from bp_lab.language import _, later
from bp_lab.project import config, folder
from bp_lab.project.config import Settings

PROMPTS = {"name": later("Your name: "), "student_number": later("Your student number: ")}


def missing(s: Settings) -> list[str]:
    return [key for key in PROMPTS if not getattr(s, key).strip()]


def request(s: Settings) -> str:
    told = _("Before you hand this in, fill in {} in lab.toml, and build again.")
    return told.format(_(" and ").join(missing(s)))


def ask_at_keyboard(root: Path, s: Settings) -> bool:
    """Put what is typed into lab.toml. Gives whether anything was."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False

    text = before = config.text_of(root)
    for key in missing(s):
        try:
            value = input(_(PROMPTS[key])).strip()
        except EOFError:
            break
        if value:
            text = with_value(text, key, value)
    if text != before:
        folder.replace(root / "lab.toml", text)
    return text != before


def with_value(settings: str, key: str, value: str) -> str:
    line = f"{key} = {config.spelt(value)}"
    empty = re.search(rf"""(?m)^[ \t]*{key}[ \t]*=[ \t]*(["']) *\1""", settings)
    if empty is None:
        return f"{line}\n{settings}"
    return settings[: empty.start()] + line + settings[empty.end() :]
