"""The error a user's mistake raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class LabError(ValueError):
    """Something the user can put right. The command line prints it without a traceback."""


def nearest(word: object, choices: Iterable[object]) -> str:
    """The choice that is spelt most like the word."""
    return get_close_matches(str(word), [str(choice) for choice in choices], n=1, cutoff=0)[0]
