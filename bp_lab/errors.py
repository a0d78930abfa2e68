"""The error a user's mistake raises."""

from collections.abc import Iterable
from difflib import get_close_matches

from bp_lab.language import _

USUAL_NAMES = dict.fromkeys(["learning_rate", "lr", "eta"], "rate")
USUAL_NAMES |= {"alpha": "momentum", "max_iter": "epochs", "random_state": "seed"}


class LabError(ValueError):
    """Something the user can put right. The command line prints it without a traceback."""

    def __init__(self, text: str, *values: object, **named: object) -> None:
        """The text is translated, and the values fill its {}."""
        super().__init__(_(text).format(*values, **named) if values or named else _(text))

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows no traceback either."""
        return [f"LabError: {self}"]


def suggestion(word: object, choices: Iterable[object]) -> str:
    """A sentence with the choice that the word usually means or is spelt like, if there is one."""
    known = {str(choice).casefold(): str(choice) for choice in choices}
    typed = USUAL_NAMES.get(str(word), str(word)).casefold()
    near = get_close_matches(typed, known, 1, 0.7)
    return _(' Did you mean "{}"?').format(known[near[0]]) if near else ""
