"""lab.draw: the pictures that take more than a call of seaborn. They train nothing."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix

import bp_core as bp
from bp_lab.data.coding import predict
from bp_lab.data.splitting import Split
from bp_lab.language import _
from bp_lab.show.measures import WIDTH
from bp_lab.show.tables import label, worded
from bp_lab.show.theme import COLOURS, MARKERS, shorten

MOST_POINTS = 400
MOST_NAMES = 12  # more classes than this are not named one by one
MOST_UNITS = 11  # a taller layer is drawn with a gap


def spaced(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def look(k: int) -> dict[str, Any]:
    marker = MARKERS[(k + k // len(MARKERS)) % len(MARKERS)]
    return {"color": COLOURS[k % len(COLOURS)], "marker": marker, "linestyle": ""}


def scatter(ax: Axes, points: np.ndarray, y: np.ndarray, size: float, edge: float = 0) -> None:
    rows = spaced(len(y), MOST_POINTS)
    for k in np.unique(y[rows]):
        ax.plot(*points[rows][y[rows] == k].T, ms=size, mew=edge, mec="white", **look(k))


def class_legend(ax: Axes, classes: list[str], extra: dict[str, Any]) -> None:
    named = classes if len(classes) <= MOST_NAMES else []
    handles = [Line2D([], [], ms=5, mew=0, **look(k)) for k in range(len(named))]
    if named or extra:
        legend = ax.legend([*handles, *extra.values()], [*map(shorten, named), *extra])
        for text in legend.get_texts():
            text.set_parse_math(False)


def name_ticks(axis: Any, classes: list[str]) -> None:
    shown = spaced(len(classes), MOST_NAMES)
    axis.set_ticks(shown, [shorten(classes[k], 14) for k in shown], parse_math=False)


def pairs(features: pd.DataFrame, y: np.ndarray, classes: list[str]) -> None:
    """Each feature against each other one, with each class's histogram on the diagonal."""
    count, X = features.shape[1], features.to_numpy()
    figure = plt.figure(figsize=(WIDTH, min(1.4 + 0.6 * count, 3.8)))
    grid = figure.add_gridspec(count, count)
    for row, column in np.transpose(np.tril_indices(count)).tolist():
        ax = figure.add_subplot(grid[row, column])
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.yaxis.set_major_locator(MaxNLocator(3))
        if row == column:
            edges = np.histogram_bin_edges(X[:, row], 14)
            for k in np.unique(y):
                heights, colour = np.histogram(X[y == k, row], edges)[0], look(k)["color"]
                ax.stairs(heights, edges, fill=True, fc=(colour, 0.35), ec=colour, lw=0.8)
            ax.set_yticks([])
        else:
            scatter(ax, X[:, [column, row]], y, size=3.2)
        ax.tick_params(labelbottom=row == count - 1, labelleft=column == 0)
        if row == count - 1:
            ax.set_xlabel(shorten(features.columns[column]), parse_math=False)
        if column == 0 and row:
            ax.set_ylabel(shorten(features.columns[row], 16), size=8, parse_math=False)
    class_legend(ax, classes, extra={})


def classes(ax: Axes, by_class: pd.DataFrame, classes: list[str]) -> None:
    """A thin line for each column, in the look that its class has in the other figures."""
    for k, name in enumerate(classes):
        if name in by_class:
            style: dict[str, Any] = look(k) | {"linestyle": "-", "markevery": (0.03 * k, 0.15)}
            ax.plot(
                by_class.index, by_class[name], linewidth=0.7, ms=3.5, mew=0, alpha=0.8, **style
            )
    class_legend(ax, classes, extra={})


def confusion(ax: Axes, y: np.ndarray, predicted: np.ndarray, classes: list[str]) -> None:
    counts = confusion_matrix(y, predicted, labels=range(len(classes)))
    ax.imshow(counts, cmap=sns.light_palette(COLOURS[0], as_cmap=True), interpolation="none")
    if len(classes) <= MOST_NAMES:
        size = min(9, 170 / len(classes) / len(str(counts.max())))
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if count > counts.max() / 2 else "black" if count else "0.6"
            ax.text(column, row, str(count), ha="center", va="center", color=colour, size=size)
    name_ticks(ax.xaxis, classes)
    name_ticks(ax.yaxis, classes)
    crowded = len(classes) * min(max(map(len, classes)), 14) > 24
    if crowded:
        for text in ax.get_xticklabels():
            text.set(rotation=40 if len(classes) < 7 else 90, ha="right")
    ax.set(xlabel=_("Predicted class"), ylabel=_("True class"))
    ax.grid(False)
    ax.spines[:].set_visible(False)


def samples(ax: Axes, y: np.ndarray, predicted: np.ndarray, classes: list[str]) -> None:
    """The class given to each test sample, in the order of the true classes."""
    place = spaced(len(y), MOST_POINTS)
    rows = np.argsort(y, kind="stable")[place]
    place, y, predicted = place + 1, y[rows], predicted[rows]
    wrong = y != predicted
    few = wrong.sum() <= 25
    if few:
        ax.vlines(place[wrong], y[wrong], predicted[wrong], color="0.6", linewidth=0.7)
    ax.plot(place[~wrong], y[~wrong], "o", ms=3.5, mew=0, label=_("Right"))
    size = 7 if few else 4
    ax.plot(place[wrong], predicted[wrong], "X", ms=size, mew=0, c=COLOURS[2], label=_("Wrong"))
    name_ticks(ax.yaxis, classes)
    ax.set(xlabel=_("Test sample, sorted by true class"), ylabel=_("Predicted class"))
    ax.set_ylim(len(classes) - 0.6, -0.4)
    ax.legend()


class Plane:
    """A flat slice through input space: that of the training inputs' first two components."""

    def __init__(self, split: Split, resolution: int = 240) -> None:
        self.split, inputs = split, split.X_train.shape[1]
        if inputs > 2:
            pca = PCA(2, random_state=0).fit(split.X_train)
            centre, basis = pca.mean_, pca.components_
            self.names = [_("First principal component"), _("Second principal component")]
        else:
            centre, basis = np.zeros(inputs), np.eye(2, inputs)
            self.names = [*map(shorten, split.inputs), ""][:2]
        self.points = (split.X_test - centre) @ basis.T
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        margin = np.where(high > low, 0.1 * (high - low), 1)
        xs, ys = np.linspace(low - margin, high + margin, resolution).T
        self.extent = xs[0], xs[-1], ys[0], ys[-1]
        grid = np.stack(np.meshgrid(xs, ys), axis=-1)
        self.grid = grid.astype(np.float32) @ basis.astype(np.float32) + centre.astype(np.float32)

    def tints(self, network: bp.Network) -> np.ndarray:
        found = predict(network, self.grid.reshape(-1, self.grid.shape[-1]))
        found = found.reshape(self.grid.shape[:2])
        image = (0.72 + 0.28 * to_rgba_array(COLOURS))[found % len(COLOURS)]
        image[1:][found[1:] != found[:-1]] = 0.5, 0.5, 0.5, 1  # borders, for print
        return image

    def mistakes(self, network: bp.Network) -> np.ndarray:
        rows = spaced(len(self.points), MOST_POINTS)
        wrong = predict(network, self.split.X_test[rows]) != self.split.y_test[rows]
        return self.points[rows[wrong]].T

    def draw(self, ax: Axes, network: bp.Network, classes: list[str]) -> Callable:
        """The class of each point of the plane, under the test samples.

        Gives a function that paints another network's in its place.
        """
        style: dict[str, Any] = {"origin": "lower", "aspect": "auto", "interpolation": "bilinear"}
        image = ax.imshow(self.tints(network), extent=self.extent, **style)
        scatter(ax, self.points, self.split.y_test, size=4.5, edge=0.3)
        (rings,) = ax.plot(*self.mistakes(network), "o", ms=9, mfc="none", mec="black", mew=0.8)
        ax.set_xlabel(self.names[0], parse_math=False)
        ax.set_ylabel(self.names[1], parse_math=False)
        ax.grid(False)
        class_legend(ax, classes, {_("Wrong"): rings})

        def repaint(other: bp.Network) -> None:
            image.set_data(self.tints(other))
            rings.set_data(*self.mistakes(other))

        return repaint


def regions(ax: Axes, network: bp.Network, split: Split, classes: list[str]) -> None:
    Plane(split).draw(ax, network, classes)


def dots(ax: Axes, results: pd.DataFrame) -> None:
    """Dots for each column of test errors, with equal values stacked and a bar at the mean."""
    values = results.round(6)
    tallest = max(column.value_counts().max() for _name, column in values.items())
    for row, (_name, column) in enumerate(values.items()):
        equal = column.groupby(column)
        height = (equal.cumcount() - (equal.transform("size") - 1) / 2) * min(0.8 / tallest, 0.14)
        ax.plot(column, row + height, ms=3.5, mew=0, **look(row))
        ax.vlines(column.mean(), row - 0.35, row + 0.35, color="black", linewidth=1)
    ax.set_yticks(range(values.shape[1]), [worded(str(name)) for name in values.columns])
    ax.set_xlabel(label("test_error"))
    ax.set_ylim(values.shape[1] - 0.5, -0.5)


def neuron(ax: Axes) -> None:
    arrow = {"arrowstyle": "-|>", "color": "0.35", "shrinkA": 9, "shrinkB": 14, "linewidth": 0.8}
    middle: dict[str, Any] = {"ha": "center", "va": "center"}
    inputs = {0.85: ("$x_1$", "$v_1$"), 0.62: ("$x_2$", "$v_2$"), 0.38: ("$x_I$", "$v_I$")}
    for y, (value, weight) in (inputs | {0.15: ("$1$", "$b$")}).items():
        ax.annotate("", (0.45, 0.5), (0.03, y), arrowprops=arrow)
        ax.text(0.03, y, value, **middle)
        ax.text(0.2, 0.55 + 0.62 * (y - 0.5), weight, **middle)
    ax.text(0.03, 0.5, r"$\vdots$", **middle)
    for x, symbol, colour in (0.45, r"$\Sigma$", COLOURS[0]), (0.75, "$f$", COLOURS[1]):
        ax.scatter(x, 0.5, s=520, facecolor="white", edgecolor=colour, linewidth=1.4)
        ax.text(x, 0.5, symbol, size=11, **middle)
    ax.annotate("", (0.75, 0.5), (0.45, 0.5), arrowprops=arrow | {"shrinkA": 13})
    ax.annotate("", (0.97, 0.5), (0.75, 0.5), arrowprops=arrow | {"shrinkA": 13, "shrinkB": 6})
    ax.text(0.6, 0.55, "$z$", **middle)
    ax.text(0.98, 0.5, "$a$", **middle)
    ax.set(xlim=(0, 1.05), ylim=(0, 1))
    ax.set_axis_off()


def network(ax: Axes, inputs: list[str], hidden: Any, outputs: list[str]) -> None:
    sizes = [len(inputs), *np.ravel(hidden).tolist(), len(outputs)]
    last = len(sizes) - 1
    titles = [_("Input ({size})"), *[_("Hidden ({size})")] * (last - 1), _("Output ({size})")]
    places = [heights(size) for size in sizes]
    for x, (size, title, place) in enumerate(zip(sizes, titles, places, strict=True)):
        ys = list(place.values())
        colour = COLOURS[(x > 0) + (x == last)]
        ax.scatter([x] * len(ys), ys, s=90, c="white", edgecolor=colour, lw=1.4, zorder=2)
        ax.text(x, 0.6, title.format(size=size), ha="center", size=8)
        if size > MOST_UNITS:
            ax.text(x, 0, r"$\vdots$", ha="center", va="center")
        if x:
            links = [[(x - 1, a), (x, b)] for a in places[x - 1].values() for b in ys]
            ax.add_collection(LineCollection(links, colors="0.7", linewidths=0.4, zorder=1))
    for names, place, edge, side in (
        (inputs, places[0], -0.13, "right"),
        (outputs, places[-1], last + 0.13, "left"),
    ):
        for unit, y in place.items():
            name = shorten(names[unit], 16)
            ax.text(edge, y, name, ha=side, va="center", size=8, parse_math=False)
    ax.set(xlim=(-1, last + 1), ylim=(-0.56, 0.7))
    ax.set_axis_off()


def heights(size: int) -> dict[int, float]:
    """Where each unit that is drawn stands."""
    count, half = min(size, MOST_UNITS), MOST_UNITS // 2
    ys = ((count - 1) / 2 - np.arange(count)) * min(1 / max(count - 1, 1), 0.22)
    if size <= MOST_UNITS:
        return dict(enumerate(ys))
    return dict(zip([*range(half), *range(size - half, size)], np.delete(ys, half), strict=True))
