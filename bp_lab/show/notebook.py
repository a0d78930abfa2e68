"""What a notebook shows: computed sentences, captioned figures and tables, and source code.

Each is ordinary Jupyter output. Metadata under "bp_lab" tells the report how to number it.
"""

import base64
import inspect
import os
import platform
import re
from collections import Counter
from importlib.metadata import version
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython import get_ipython
from IPython.display import Markdown, display

from bp_lab import language as languages
from bp_lab.checking import checker
from bp_lab.checking.steps import STEPS
from bp_lab.data import packed
from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.language.prose import fill, joined
from bp_lab.project import authorship, config, core, trials
from bp_lab.project.config import FILE_KEYS, LOOKS, Settings, spelt
from bp_lab.show import tables, theme
from bp_lab.show.measures import MOST_ROWS, PIXELS

HINTS_GIVEN: Counter[str] = Counter()
PACKAGES = "numpy", "pandas", "scipy", "scikit-learn", "matplotlib", "seaborn", "nbconvert"
NOT_EXPERIMENTAL = *LOOKS, *FILE_KEYS, "language", "quick", "rates"


def for_report() -> bool:
    return config.HANDOVER in os.environ


def setup(language: str | None = None) -> config.Settings:
    """Start a notebook, and return the lab's settings. `language` counts only in Jupyter."""
    s = config.settings()
    languages.use(s.language if for_report() else language or s.language)
    theme.apply()
    theme.estimators_as_text()
    shell = get_ipython()
    if shell and not for_report():
        core.follow_edits(shell, trials.loaded_core)
        shell.set_custom_exc((NotImplementedError,), show_blank)
        tell_of_core(checker.checked())
    return s


def tell_of_core(check: checker.Check) -> None:
    if isinstance(check.first_fault, trials.Blank):
        blank = next(name for name, verdict in check.verdicts.items() if verdict == "blank")
        todo = _("Next, write {name} in bp_core.py. Notebook 00 leads you through it.")
        print(todo.format(name=blank))
    elif check.first_fault:
        print(_("The core is not right yet, so no result can be trusted. Run lab.check()."))


def show_blank(shell: Any, kind: type, error: Exception, trace: Any, **_more: Any) -> None:
    blank = core.frames_in_core(error)
    shown = (LabError, core.still_blank(blank[-1].name), None) if blank else (kind, error, trace)
    shell.showtraceback(shown)


def say(*sentences: str, summary: bool = False, **values: Any) -> None:
    """Show a paragraph of Markdown, with {names} filled in. Empty sentences are skipped.

    With `summary`, it also goes into the abstract and the conclusions.
    """
    ours = (_(text) if "{" in text else text for text in sentences)
    if text := fill(joined(ours), values):
        about = {"bp_lab": {"kind": "finding", "abstract": text, "conclusions": text}}
        display(Markdown(text), metadata=about if summary else {})


def caption(kind: str, key: str | None, word: str, text: str) -> None:
    """With no key there is no number, and the caption is a plain paragraph."""
    if key is None:
        display(Markdown(text))
        return
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", key, re.ASCII):
        raise LabError("A {} key is a short name such as my-{}, not {!r}.", kind, kind, key)
    shown = f'<span id="{kind}-{key}"></span>**{word}** {text}'
    display(Markdown(shown), metadata={"bp_lab": {"kind": "caption"}})


def figure(key: str | None, text: str, **values: Any) -> None:
    """Show the current figure with a caption. A link to #figure-KEY refers to it."""
    if not plt.get_fignums():
        raise LabError("lab.figure found no open figure. Call it in place of plt.show().")
    drawn, text = plt.gcf(), fill(tables.worded(text), values)
    plt.close(drawn)
    theme.lay_out(drawn)
    if tables.is_ours():
        theme.finish(drawn)
    bundle = {"image/png": base64.b64encode(theme.render(drawn, "png")).decode("ascii")}
    if for_report():
        bundle["image/svg+xml"] = theme.render(drawn, "svg").decode("utf-8")
    about = {"bp_lab": {"kind": "figure", "key": key, "caption": text}} if key is not None else {}
    size = {"width": round(PIXELS * drawn.get_figwidth())}
    display(bundle, raw=True, metadata=about | {"image/png": size})
    caption("figure", key, _("Figure"), text)


def table(
    key: str | None,
    text: str,
    frame: pd.DataFrame | pd.Series,
    most: int | None = None,
    decimals: int = 2,
    **values: Any,
) -> None:
    """Show a table, or its first `most` rows, with a caption. All goes into tables/KEY.csv."""
    text, frame = fill(tables.worded(text), values), pd.DataFrame(frame)
    most = min(MOST_ROWS, len(frame) if most is None else most)
    if len(frame) > most:
        rest = _("The first {most} of {count} rows are shown; tables/{key}.csv has them all.")
        rest = rest if key else _("The first {most} of {count} rows are shown.")
        text = joined([text, fill(rest, {"most": most, "count": len(frame), "key": key})])
    about = {"kind": "table", "key": key, "caption": text}
    if for_report():
        about["csv"] = tables.as_csv(frame)
    caption("table", key, _("Table"), text)
    html = tables.as_html(frame.iloc[:most], decimals)
    display({"text/html": html}, raw=True, metadata={"bp_lab": about} if key else {})


def check(last: str | None = None) -> None:
    """Test the core's functions, up to the one called `last`. A wrong one stops the cell."""
    config.settings()  # an old lab folder is told to upgrade
    if for_report():  # the build has checked the core, and this is no part of a report
        return
    for line in checker.lines(last):
        print(line)


def hint(name: str) -> None:
    """Show the next hint for a function of the exercise."""
    checker.require_step(name)
    if for_report():
        return
    hints = STEPS[name]["hints"]
    number = HINTS_GIVEN[name] % len(hints)
    HINTS_GIVEN[name] += 1
    print(_("Hint {} of {}: {}").format(number + 1, len(hints), _(hints[number])))


def source(*objects: Any, only_used: bool = False) -> None:
    """Show functions, or a whole module, as they stand. A name means the core's, if it has one.

    With `only_used`, a report has here the code that its results came from.
    """
    found = (getattr(core.loaded(), it, None) if isinstance(it, str) else it for it in objects)
    texts = [inspect.getsource(item).strip() for item in found if item]
    if not inspect.ismodule(objects[0]):  # the prose around them does the docstrings' job
        texts = list(map(authorship.undocumented, texts))
    if texts:
        about = {"bp_lab": {"kind": "listing"}} if only_used else {}
        display(Markdown("``````python\n" + "\n\n".join(texts) + "\n``````"), metadata=about)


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
