"""One look for every figure: safe for colour-blind readers, and legible printed in grey."""

import io
import logging
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import pylopdf_fonts_zh_cn as fonts
import seaborn as sns
import sklearn
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.text import Text

from bp_lab.language import _, width
from bp_lab.show.labels import label
from bp_lab.show.measures import PIXELS, WIDTH

# Paul Tol's high-contrast scheme, whose three colours differ in lightness, then his muted one.
COLOURS = ["#004488", "#DDAA33", "#BB5566", "#44AA99", "#222222"]
COLOURS += ["#88CCEE", "#882255", "#999933", "#AA4499", "#117733"]
MARKERS = "os^DvP<X>*"
DPI = 160


def estimators_as_text() -> None:
    """As the report shows them. scikit-learn's diagram raises an error on Chinese Windows."""
    sklearn.set_config(display="text")


def fall_back_to_chinese() -> None:
    """Whatever font a plot asks for, such as SimHei, a character that it lacks comes from ours."""
    manager = font_manager.fontManager
    if "Noto Sans SC" in font_manager.get_font_names() and "_find_fonts_by_props" in vars(manager):
        return
    manager.addfont(fonts.sans_path())
    # matplotlib's only public way is the list of families, which a student's code replaces.
    find, ours = manager._find_fonts_by_props, manager.findfont("Noto Sans SC")  # type: ignore[attr-defined]
    vars(manager)["_find_fonts_by_props"] = lambda *given, **named: [*find(*given, **named), ours]
    logging.getLogger(font_manager.__name__).setLevel(logging.ERROR)


def apply() -> None:
    fall_back_to_chinese()
    sns.set_theme(context="paper", style="ticks", palette=COLOURS)
    sizes = ["font.size", "axes.labelsize", "axes.titlesize", "legend.title_fontsize"]
    small = ["xtick.labelsize", "ytick.labelsize", "legend.fontsize"]
    look: dict[Any, Any] = {
        "font.family": ["Noto Sans SC", "DejaVu Sans", "sans-serif"],
        "figure.figsize": (WIDTH, 2.7),
        "figure.dpi": PIXELS,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.linewidth": 0.6,
        "grid.color": "0.92",
        "grid.linewidth": 0.6,
        "xtick.major.size": 3,
        "ytick.major.size": 3,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "lines.linewidth": 1.4,
        "legend.frameon": False,
        "legend.columnspacing": 1.2,
        "legend.handletextpad": 0.4,
        "svg.fonttype": "none",
        "svg.hashsalt": "bp-lab",
    }
    look.update(dict.fromkeys(sizes, 9) | dict.fromkeys(small, 8))
    mpl.rcParams.update(look)


def panels(count: int = 1, height: float = 2.4, **options: Any) -> Any:
    """Axes side by side, in a figure as wide as the page."""
    return plt.subplots(1, count, figsize=(WIDTH, height), **options)[1]


def plain(*texts: Text) -> None:
    """Show the user's own words as they are: no mathematics, and no relabelling."""
    for text in texts:
        text.set_parse_math(False)


def shorten(name: str, most: int = 22) -> str:
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def finish(figure: Figure, lay_out: bool = True) -> None:
    """Name the axes for a reader, and gather the panels' legends into one row above them."""
    entries: dict[str, Any] = {}
    try:
        figure.set_layout_engine("constrained" if lay_out else "none")
    except RuntimeError:  # it has a colour bar that was placed by another layout
        figure.set_layout_engine("tight")
    gather = not isinstance(figure.get_layout_engine(), TightLayoutEngine)
    for ax in figure.axes:
        if ax.title.get_parse_math():
            ax.title.set_text(_(ax.get_title()))
        for axis in ax.xaxis, ax.yaxis:
            if axis.label.get_parse_math():
                axis.label.set_text(label(axis.label.get_text()))
            if axis.get_scale() == "log":
                label_log_axis(axis)
        entries |= take_legend(ax) if gather else {}
    if entries:
        widths = [width(name) + 7 for name in entries]
        columns = len(entries) if sum(widths) < 105 else max(100 // max(widths), 1)
        legend = figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns)
        plain(*legend.get_texts())


def label_log_axis(axis: Any) -> None:
    low, high = sorted(axis.get_view_interval())
    if isinstance(axis.get_major_locator(), ticker.LogLocator) and high < 60 * low:
        narrow = high < 4 * low
        axis.set_major_locator(
            ticker.MaxNLocator(5) if narrow else ticker.LogLocator(subs=(1, 2, 5))
        )
    if low > 1e-5 and high < 1e6:
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(ticker.NullLocator())


def take_legend(ax: Axes) -> dict[str, Any]:
    legend = ax.get_legend()
    if legend is None:
        return {}
    legend.remove()
    title = label(legend.get_title().get_text())
    names = [text.get_text() for text in legend.get_texts()]
    if legend.get_title().get_text() == "method":
        names = list(map(_, names))
    if title and all(name.replace(".", "").isdigit() for name in names):
        names = [f"{title} {float(name):g}" for name in names]
    return dict(zip(names, legend.legend_handles, strict=True))


def render(figure: Figure, form: str) -> bytes:
    """The figure as PNG or SVG, the same bytes every time."""
    file = io.BytesIO()
    unstamped = {"Date": None, "Creator": None} if form == "svg" else {"Software": None}
    figure.savefig(file, format=form, dpi=DPI, metadata=unstamped)
    figure.set_layout_engine("none")  # the layout is settled, and working it out is slow
    return file.getvalue()
