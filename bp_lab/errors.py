"""The error a user's mistake raises."""

from collections.abc import Iterable
from difflib import get_close_matches

USUAL_NAMES = dict.fromkeys(["learning_rate", "lr", "eta"], "rate")
USUAL_NAMES |= {"alpha": "momentum", "max_iter": "epochs", "random_state": "seed"}


class LabError(ValueError):
    """Something the user can put right. The command line prints it without a traceback."""

    def _render_traceback_(self) -> list[str]:
        """And so does Jupyter."""
        return [f"LabError: {self}"]


def nearest(word: object, choices: Iterable[object]) -> str:
    """The choice that the word usually means, or else the one spelt most like it."""
    known = [str(choice) for choice in choices]
    meant = USUAL_NAMES.get(str(word), "")
    return meant if meant and meant in known else get_close_matches(str(word), known, 1, 0)[0]
