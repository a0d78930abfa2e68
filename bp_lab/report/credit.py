"""The statement on the cover of who wrote what."""

from pathlib import Path

from bp_lab.checking.checker import NAMES
from bp_lab.language import _
from bp_lab.language.prose import joined, listed
from bp_lab.project import authorship, core, folder


def credit(root: Path) -> str:
    changed = authorship.changed(core.path(root).read_bytes())
    blanks = NAMES if folder.is_exercise(root) else []
    own = [name or _("lines outside the functions") for name in changed if name not in blanks]
    sentences = [
        _(
            "This report was made with bp-lab, which supplied the notebooks and their text, and"
            " computed the sentences about the results."
        )
    ]
    if blanks:
        text = _("In bp_core.py, {names} were left blank, and were written in this lab.")
        sentences.append(text.format(names=listed(blanks)))
    if own:
        text = _("Written or changed in this lab, in bp_core.py: {names}.")
        sentences.append(text.format(names=listed(own, most=float("inf"))))
    if blanks or own:
        return joined([*sentences, _("Its other functions were supplied by bp-lab.")])
    return joined([*sentences, _("Every function in bp_core.py was supplied by bp-lab.")])
