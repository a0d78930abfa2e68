"""What a report was made with."""

import platform
from importlib.metadata import version

import pandas as pd

from bp_lab.data import packed
from bp_lab.language import _
from bp_lab.project.config import FILE_KEYS, LOOKS, Settings, spelt
from bp_lab.show.notebook import say, table

PACKAGES = "numpy", "pandas", "scipy", "scikit-learn", "matplotlib", "seaborn", "nbconvert"
NOT_EXPERIMENTAL = *LOOKS, *FILE_KEYS, "language", "quick"


def appendix(s: Settings) -> None:
    """Show the settings that bear on the results, and the versions. Files go by name alone."""
    values = vars(s) | {"data": packed.shown(s.data)}
    shown = {k: v for k, v in values.items() if k not in NOT_EXPERIMENTAL and v not in ("", (), [])}
    rows = [[k, v if isinstance(v, str) else spelt(v)] for k, v in shown.items()] + [["", ""]] * 2
    third = len(rows) // 3
    wide = [rows[i] + rows[third + i] + rows[2 * third + i] for i in range(third)]
    frame = pd.DataFrame(wide, columns=[_("Setting"), _("Value")] * 3)
    caption = _(
        "The settings of this report, by their names in lab.toml. The momentum applies only where"
        " a section adds it, and a batch size of 0 means all the samples."
    )
    table("settings", caption, frame)
    software = [f"Python {platform.python_version()}", *(f"{n} {version(n)}" for n in PACKAGES)]
    say(_("Software: {versions}."), versions=software)
