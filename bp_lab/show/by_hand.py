"""One update of a small network, with every number shown. The core computes them all."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from IPython import get_ipython
from matplotlib.axes import Axes

import bp_core as bp
from bp_lab.errors import LabError
from bp_lab.experiments.jobs import network, sizes_of
from bp_lab.language import _
from bp_lab.language.prose import typeset
from bp_lab.project import core
from bp_lab.show import notebook, theme

MOST_DRAWN = 3  # units in a layer; a larger network gets only the table


class Worked(NamedTuple):
    units: pd.DataFrame  # by unit: z, a and delta
    weights: pd.DataFrame  # by unit and source: weight, gradient and new
    before: float  # the sample's error
    after: float
    network: bp.Network  # with the new weights

    def _ipython_display_(self) -> None:
        """It has been shown already."""


def unit_names(sizes: list[int]) -> list[list[str]]:
    hidden = ["h" + "′" * layer for layer in range(len(sizes) - 2)]
    letters = zip(["x", *hidden, "o"], sizes, strict=True)
    return [[f"{letter}{n}" for n in range(1, size + 1)] for letter, size in letters]


def work_out(net: bp.Network, x: Any, t: Any, rate: float, loss: str) -> Worked:
    sizes = sizes_of(net.layers)
    for name, values, size in ("x", x, sizes[0]), ("t", t, sizes[-1]):
        if np.size(values) != size:
            raise LabError("{} must be one sample, with {} numbers.", name, size)
    X, T = np.reshape(x, (1, -1)).astype(float), np.reshape(t, (1, -1))
    with core.explained():
        fit = bp.train(net, X, T, bp.Config(rate=rate, loss=loss, epochs=1))
    names, units, weights, a = unit_names(sizes), {}, {}, X[0]
    for n, ((W, b), moved) in enumerate(zip(net.layers, fit.network.layers, strict=True), 1):
        last = net.output if n == len(net.layers) else net.activation
        z = a @ W + b
        up_to_here = network(net.layers[:n], {"activation": net.activation, "output": last})
        a = up_to_here.outputs(X)[0]
        old, new = np.vstack([W, b]), np.vstack(moved)
        gradient = (old - new) / rate
        for j, unit in enumerate(names[n]):
            # A bias multiplies 1, so for one sample its gradient is the unit's delta.
            units[unit] = z[j], a[j], gradient[-1, j]
            for i, source in enumerate([*names[n - 1], "1"]):
                weights[unit, source] = old[i, j], gradient[i, j], new[i, j]
    return Worked(
        pd.DataFrame(units, index=["z", "a", "delta"]).T,
        pd.DataFrame(weights, index=["weight", "gradient", "new"]).T,
        float(fit.loss[0]),
        float(fit.loss[-1]),
        fit.network,
    )


def as_table(worked: Worked) -> pd.DataFrame:
    """A row a weight, with each unit's own numbers beside its first."""
    units, sources = zip(*worked.weights.index, strict=True)
    own = worked.units.loc[list(units)].map(lambda value: typeset(value, ".4f"))
    own.columns = [_("Net input"), _("Output"), "δ"]
    table = own.reset_index(names=_("Unit"))
    table[own.index.duplicated()] = ""
    table[_("From")] = [_("bias") if name == "1" else name for name in sources]
    table[[_("Weight"), _("Gradient"), _("New weight")]] = worked.weights.to_numpy()
    return table.set_index(_("Unit"))


def draw(ax: Axes, worked: Worked, sizes: list[int], x: Any) -> None:
    names = unit_names(sizes)
    place = {
        name: (n, (len(layer) - 1) / 2 - i)
        for n, layer in enumerate(names)
        for i, name in enumerate(layer)
    }
    box = {"boxstyle": "round,pad=0.4", "facecolor": "white", "linewidth": 1.2}
    middle: dict[str, Any] = {"ha": "center", "va": "center", "size": 7.5}

    def change(row: pd.Series) -> str:
        return f"{typeset(row.weight, '.4g')} → {typeset(row.new, '.4f')}"

    def node(name: str, lines: list[str], colour: str) -> None:
        ax.text(*place[name], "\n".join(lines), bbox=box | {"ec": colour}, **middle)

    for (unit, source), row in worked.weights.iterrows():
        if source != "1":
            (x0, y0), (x1, y1) = place[source], place[unit]
            ax.plot([x0, x1], [y0, y1], color="0.6", linewidth=0.8, zorder=1)
            crossed = y0 != y1 and len(names[x1]) > 1  # its middle may be another line's too
            along = 0.3 if crossed else 0.45
            label = {"bbox": {"fc": "white", "lw": 0, "pad": 1}} | middle
            ax.text(x0 + along, y0 + along * (y1 - y0), change(row), **label)
    for name, value in zip(names[0], np.ravel(x), strict=True):
        node(name, [f"{name} = {typeset(float(value), 'g')}"], theme.COLOURS[0])
    for name, row in worked.units.rename(columns={"delta": "δ"}).iterrows():
        values = [f"{symbol} = {typeset(value, '.4f')}" for symbol, value in row.items()]
        bias = f"b: {change(worked.weights.loc[name, '1'])}"
        node(name, [name, *values, bias], theme.COLOURS[1 + (name[0] == "o")])
    ax.set(xlim=(-0.2, len(sizes) - 0.7), ylim=(-max(sizes) / 2, max(sizes) / 2))
    ax.set_axis_off()


def one_step(
    net: bp.Network,
    x: Any,
    t: Any,
    rate: float = 0.5,
    loss: str = "squared",
    key: str | None = None,
) -> Worked:
    """Show one update of this network for the sample x with the target t, and return its numbers.

    With a `key`, the drawing and the table are numbered in the report.
    """
    worked = work_out(net, x, t, rate, loss)
    said = _("The sample's error goes from {before:.4f} to {after:.4f}.")
    error = said.format(before=worked.before, after=worked.after)
    if get_ipython() is None:
        print(as_table(worked).to_string(float_format="{:.4f}".format), error, sep="\n")
        return worked
    if max(sizes := sizes_of(net.layers)) <= MOST_DRAWN and len(sizes) <= 3:
        draw(theme.panels(height=0.95 * max(*sizes, 2)), worked, sizes, x)
        caption = _("One update. Each weight, and each bias b, is shown before and after it.")
        notebook.figure(key, caption)
    caption = _("The update for x = ({x}) and t = ({t}), at η = {rate:g}.")
    x_text, t_text = (", ".join(typeset(float(v), "g") for v in np.ravel(part)) for part in (x, t))
    notebook.table(key, caption, as_table(worked), decimals=4, x=x_text, t=t_text, rate=rate)
    notebook.say(error)
    return worked
