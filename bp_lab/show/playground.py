"""The playground: controls, and a picture that follows them."""

import base64
from dataclasses import replace
from functools import lru_cache
from typing import Any

import ipywidgets as widgets
import numpy as np
from IPython.display import display
from matplotlib.figure import Figure

import bp_core as bp
from bp_lab.data.coding import codes, predict
from bp_lab.data.loading import load, toy
from bp_lab.data.splitting import split, stream
from bp_lab.experiments.estimator import schedule_named
from bp_lab.language import _
from bp_lab.project.config import SCHEDULES, settings, spelt
from bp_lab.show import theme
from bp_lab.show.labels import label
from bp_lab.show.plots import Plane

RATES = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 1, 2, 3, 5, 10, 30, 100, 300, 1000]
MOMENTA = [0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99]
SIZES = [1, 2, 3, 4, 6, 8, 10, 15, 20, 30, 50]


class Playground:
    """Trains run 1 of the chosen settings, and draws it at the chosen epoch."""

    def __init__(self) -> None:
        self.s = s = settings()
        self.stops = sorted({0, *np.geomspace(1, s.epochs, 40).round().astype(int).tolist()})
        self.problem, self.fit = lru_cache(3)(self.make_problem), lru_cache(8)(self.train)
        sets = {_("The lab's data"): "lab", _("XOR"): "xor", _("Two moons"): "moons"}
        self.controls = {
            "data": widgets.Dropdown(options=sets, description=_("Data")),
            "rate": slider("rate", RATES, s.rate),
            "momentum": slider("momentum", MOMENTA, 0),
            "hidden": slider("hidden", SIZES, s.hidden),
            "activation": menu(
                "activation", [name for name in bp.ACTIVATIONS if name != "softmax"], s.activation
            ),
            "schedule": menu("schedule", list(SCHEDULES), s.schedule),
            "seed": widgets.BoundedIntText(s.seed, max=2**63 - 1, description=_("Seed")),
            "epoch": slider("epoch", self.stops, s.epochs),
        }
        self.picture = widgets.Image(format="png", layout={"max_width": "100%", "width": "900px"})
        self.lines = widgets.HTML()
        for control in self.controls.values():
            control.style.description_width = "8em"
            control.observe(self.redraw, "value")
        self.redraw()

    def make_problem(self, name: str, seed: int) -> tuple[list[str], Plane]:
        data = load() if name == "lab" else toy(name)
        return data.classes, Plane(split(data, defaults=replace(self.s, seed=seed)), resolution=160)

    def train(self, data: str, seed: int, hidden: int, activation: str, **chosen: Any) -> bp.Fit:
        s, (classes, plane) = self.s, self.problem(data, seed)
        X, weights = plane.split.X_train, stream(seed, 1, "weights")
        output = None if s.output == "auto" else s.output
        net = bp.Network.random(X.shape[1], hidden, len(classes), weights, activation, output)
        chosen["schedule"] = schedule_named(chosen["schedule"])
        config = bp.Config(
            **chosen,
            epochs=s.epochs,
            batch_size=s.batch_size or None,
            loss=self.loss(activation),
            weight_decay=s.weight_decay,
            optimizer=s.optimizer,
        )
        T = codes("one_hot", len(classes), net.output)[plane.split.y_train]
        return bp.train(net, X, T, config, stream(seed, 1, "shuffle"), self.stops)

    def loss(self, activation: str) -> str:
        return "squared" if (activation, self.s.output) == ("tanh", "auto") else self.s.loss

    def redraw(self, change: object = None) -> None:
        chosen = {name: control.value for name, control in self.controls.items()}
        epoch = chosen.pop("epoch")
        figure = draw(self.fit(**chosen), epoch, *self.problem(chosen["data"], chosen["seed"]))
        self.picture.value = theme.render(figure, "png", dpi=110)
        # The baseline has no momentum: lab.toml's is for the repeat, and cannot be 0.
        kept = {k: v for k, v in chosen.items() if k != "data" and (k, v) != ("momentum", 0)}
        if self.loss(chosen["activation"]) != self.s.loss:
            kept["loss"] = "squared"
        lines = "\n".join(f"{name} = {spelt(value)}" for name, value in kept.items())
        self.lines.value = f'<pre style="line-height: 1.4"># lab.toml\n{lines}</pre>'


def slider(name: str, values: list[Any], value: Any) -> widgets.SelectionSlider:
    options = [(spelt(item), item) for item in sorted({*values, value}, key=np.sum)]
    return widgets.SelectionSlider(
        options=options, value=value, description=label(name), continuous_update=False
    )


def menu(name: str, options: list[str], value: str) -> widgets.Dropdown:
    return widgets.Dropdown(
        options=list(dict.fromkeys([*options, value])), value=value, description=label(name)
    )


def draw(fit: bp.Fit, epoch: int, classes: list[str], plane: Plane) -> Figure:
    figure = Figure(figsize=(8, 3.6))
    margins = {"left": 0.08, "right": 0.98, "bottom": 0.13, "top": 0.83, "wspace": 0.22}
    axes = figure.subplot_mosaic("AR;LR", gridspec_kw=margins)
    for ax, curve in (axes["A"], 100 * fit.accuracy), (axes["L"], fit.loss):
        ax.plot(curve)
        ax.axvline(min(epoch, fit.epochs), color=theme.COLOURS[2], linewidth=1)
        ax.locator_params(nbins=4)
    axes["A"].set(ylabel="accuracy", xticklabels=[])
    axes["L"].set(xlabel="epoch", ylabel="loss")
    network = fit.snapshots[epoch]
    plane.draw(axes["R"], network, classes)
    error = 100 * np.mean(predict(network, plane.split.X_test) != plane.split.y_test)
    axes["R"].set_title(
        _("Epoch {epoch}: test error {error:.2f}%").format(epoch=epoch, error=error)
    )
    if fit.stopped == "diverged":
        axes["A"].set_title(_("Diverged at epoch {epoch}").format(epoch=fit.epochs))
    theme.finish(figure, lay_out=False)  # fixed margins draw twice as fast
    return figure


def playground() -> None:
    """Show the playground. A viewer that cannot run widgets shows its first picture."""
    ground = Playground()
    controls = widgets.Box(list(ground.controls.values()), layout={"flex_flow": "row wrap"})
    bundle = widgets.VBox([controls, ground.picture, ground.lines])._repr_mimebundle_()
    bundle["image/png"] = base64.b64encode(ground.picture.value).decode("ascii")
    display(bundle, raw=True)
