"""The playground: controls, and a picture that follows them."""

import base64
import io
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from html import escape
from typing import Any

import ipywidgets as widgets
import numpy as np
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import bp_core as bp
from bp_lab.data.coding import codes, predict
from bp_lab.data.loading import load_named, toy
from bp_lab.data.splitting import split, stream
from bp_lab.errors import LabError
from bp_lab.experiments.cases import baseline, settled
from bp_lab.experiments.jobs import Job, Network, Run, Samples, Trained, network
from bp_lab.experiments.planning import Group, Load
from bp_lab.experiments.recipes import recipe, run_settings
from bp_lab.experiments.running import train_all
from bp_lab.language import _
from bp_lab.project import chapters, config, folder
from bp_lab.show import theme
from bp_lab.show.draw import Plane
from bp_lab.show.tables import label

MOST_STOPS = 1000  # on the epoch slider
TOYS = {"xor": 2, "moons": 10}  # with their hidden units
# While the controls are live, this hides the still picture that follows them.
HIDE_STILL = "<style>.jp-OutputArea-child:has(.bp-playground) + * { display: none; }</style>"


class Playground:
    """Trains run 1 of the chosen settings, and draws it at the chosen epoch."""

    offered: dict[str, Any] = {}  # the latest lines for lab.toml, in this kernel

    def __init__(self) -> None:
        self.s = s = config.settings()  # read once, so that the picture has one set of settings
        self.data = {"lab": load_named(s), "xor": toy("xor"), "moons": toy("moons")}
        self.chapters = list(map(chapters.number_of, chapters.chosen(folder.current(), s)))
        self.problem, self.scene = lru_cache(3)(self.make_problem), lru_cache(4)(self.make_scene)
        self.controls, self.adjusting = controls(s), False
        self.picture = widgets.Image(format="png", layout={"max_width": "100%", "width": "900px"})
        self.lines = widgets.HTML()
        self.still: Any = None
        self.shown = "lab"  # the data
        self.left: dict[str, dict[str, Any]] = {}  # for each data set, where its controls stood
        # lab.toml's momentum is not the baseline's, so it counts only if it was pasted from here.
        if "momentum" in self.offered and replace(s, **self.offered) == s:
            self.controls["momentum"].value = s.momentum
        for control in self.controls.values():
            control.observe(self.changed, "value")
        self.redraw()

    def changed(self, change: Any) -> None:
        if self.adjusting:
            return
        self.adjusting = True
        self.adjust(change.owner)
        self.adjusting = False
        try:
            self.redraw(dragging=change.owner is self.controls["epoch"])
            self.picture.layout.visibility = "visible"
        except ValueError as error:  # from the core, or from a split that this data cannot have
            self.picture.layout.visibility, self.lines.value = "hidden", escape(str(error))

    def adjust(self, moved: widgets.Widget) -> None:
        """Set the controls that must follow the one that was moved."""
        own = self.controls
        if moved is own["data"]:
            start = {"rate": self.s.rate, "momentum": 0, "hidden": np.ravel(self.s.hidden).item(0)}
            if own["data"].value in TOYS:
                start = {"rate": 2, "momentum": 0.9, "hidden": TOYS[own["data"].value]}
            self.left[self.shown] = {name: own[name].value for name in start}
            self.shown = own["data"].value
            for name, value in self.left.get(self.shown, start).items():
                own[name].value = value
        follower = own["loss" if moved is own["output"] else "output"]
        for option in follower.value, *follower.options:  # the first that lab.toml would accept
            follower.value = option
            with suppress(LabError):
                replace(self.s, **{key: own[key].value for key in ("activation", "output", "loss")})
                return

    def chosen(self) -> dict[str, Any]:
        """The controls' values, as lab.toml would have them."""
        values = {name: control.value for name, control in self.controls.items()}
        deeper = np.ravel(self.s.hidden).tolist()[2:]
        second = values.pop("second")
        values["hidden"] = (values["hidden"], second, *deeper) if second else values["hidden"]
        values["rate"] = float(f"{values['rate']:.3g}")
        values["momentum"] = 0 if values["optimizer"] == "adam" else round(values["momentum"], 2)
        return values

    def make_problem(self, name: str, seed: int) -> Plane:
        return Plane(split(self.data[name], defaults=replace(self.s, seed=seed)), resolution=160)

    def make_scene(self, data: str, momentum: float, **chosen: Any) -> "Scene":
        s, classes = replace(self.s, **chosen), self.data[data].classes
        plane = self.problem(data, s.seed)
        case = settled(baseline(s) | {"momentum": momentum})
        stops = sorted({*range(0, s.epochs, self.controls["epoch"].step), s.epochs})

        # It trains as a sweep does, so that even a chaotic run ends as it will in the report.
        run = Run(stream(s.seed, 1, "weights"), stream(s.seed, 1, "shuffle"), run_settings(case))
        table = codes("one_hot", len(classes), case["output"])
        X, y = plane.split.X_train, plane.split.y_train
        samples = Samples(X[np.newaxis], y[np.newaxis])
        job = Job(recipe(case), [run], table, samples, snapshots=stops, keeps_weights=True)
        load = Load(
            len(X), X.shape[1], int(np.sum(s.hidden)) + len(classes), s.epochs, s.batch_size
        )
        [[result]] = train_all([Group(job.recipe, load, 1, lambda _rows: job)])

        networks = [network(layers, job.recipe.kinds) for layers in result.snapshots]
        return Scene(result, dict(zip(stops, networks, strict=True)), plane, classes)

    def redraw(self, dragging: bool = False) -> None:
        chosen = self.chosen()
        self.controls["momentum"].disabled = chosen["optimizer"] == "adam"
        asked = chosen.pop("epoch")
        scene = self.scene(**chosen)
        epoch = min(scene.networks, key=lambda stop: abs(stop - asked))
        self.picture.value = scene.at(epoch)
        text = self.offer(**chosen, epochs=epoch)
        self.lines.value = f'<pre style="line-height: 1.4">{escape(text)}</pre>'
        if self.still and not dragging:
            self.still.update(self.bundle(), raw=True)

    def offer(self, data: str, **values: Any) -> str:
        """The lines for lab.toml, and where the report would then print this run."""
        notebook = 5 if values["momentum"] else 3
        if reason := self.why_not_printed(data, notebook, values):
            return _("This run has no place in the report, since {}.").format(reason)

        if values["momentum"]:
            place = _('run 1 of "Momentum", in notebook 05')
        else:
            del values["momentum"]  # lab.toml's is for the repeat, and cannot be 0
            place = _("run 1 of the baseline, in notebook 03, which ignores momentum = {}")
            place = place.format(self.s.momentum)
        Playground.offered = values
        where = _("# With these lines in lab.toml, this is {place}.").format(place=place)
        return "\n".join([where, *(f"{key} = {config.spelt(values[key])}" for key in values)])

    def why_not_printed(self, data: str, notebook: int, values: dict[str, Any]) -> str:
        if data != "lab":
            return _("it is not on the lab's data")
        if not values["epochs"]:
            return _("it has no epoch")
        if notebook not in self.chapters:
            return _("chapters in lab.toml leaves out notebook {:02}").format(notebook)
        if values["momentum"] and values["schedule"] != "constant":
            return _("notebook 05 tries momentum only at a constant rate")
        return ""

    def bundle(self) -> dict[str, str]:
        return {"image/png": base64.b64encode(self.picture.value).decode("ascii")}


def controls(s: config.Settings) -> dict[str, Any]:
    first, second = np.append(s.hidden, 0)[:2].tolist()
    sets = {_("The lab's data"): "lab", _("XOR"): "xor", _("Two moons"): "moons"}
    power = np.log10(s.rate)
    known = getattr(bp, "ACTIVATIONS", config.ACTIVATIONS)
    activations = [name for name in known if name not in ("softmax", "linear")]

    def menu(name: str, options: Any) -> widgets.Dropdown:
        value = getattr(s, name)
        return widgets.Dropdown(options=list(dict.fromkeys([*options, value])), value=value)

    made = {
        "data": widgets.Dropdown(options=list(sets.items())),
        "rate": widgets.FloatLogSlider(s.rate, min=min(power, -3), max=max(power, 3)),
        "momentum": widgets.FloatSlider(0, max=0.99, step=0.01),
        "hidden": widgets.IntSlider(first, min=1, max=max(first, 50)),
        "second": widgets.IntSlider(second, max=max(second, 50)),
        "activation": menu("activation", activations),
        "output": menu("output", config.OUTPUTS),
        "loss": menu("loss", getattr(bp, "LOSSES", config.LOSSES)),
        "optimizer": menu("optimizer", config.OPTIMIZERS),
        "schedule": menu("schedule", config.SCHEDULES),
        "seed": widgets.BoundedIntText(s.seed, max=2**63 - 1),
        "epoch": widgets.IntSlider(s.epochs, max=s.epochs, step=-(-s.epochs // MOST_STOPS)),
    }
    made["epoch"].layout.width = "min(900px, 98%)"
    names = {
        "data": _("Data"),
        "second": _("Second layer"),
        "output": _("Output"),
        "optimizer": _("Update rule"),
        "seed": _("Seed"),
    }
    for name, control in made.items():
        control.description = names.get(name) or label(name)
        control.style.description_width = "8em"
        control.continuous_update = name == "epoch"  # the others train, so they wait for release
    return made


class Scene:
    """One run's figure. Only what changes with the epoch is drawn again, for a quick replay."""

    def __init__(
        self, fit: Trained, networks: dict[int, Network], plane: Plane, classes: list[str]
    ) -> None:
        self.fit, self.networks, self.plane = fit, networks, plane
        self.last_epoch = len(fit.loss) - 1
        figure = Figure(figsize=(8, 3.6), dpi=110)
        margins = {"left": 0.08, "right": 0.98, "bottom": 0.13, "top": 0.83, "wspace": 0.22}
        axes = figure.subplot_mosaic("AR;LR", gridspec_kw=margins)
        self.marks = []
        for ax, curve in (axes["A"], 100 * fit.accuracy), (axes["L"], fit.loss):
            ax.plot(curve)
            self.marks.append(ax.axvline(0, color=theme.COLOURS[2], linewidth=1))
            ax.locator_params(nbins=4)
        axes["A"].set(ylabel=label("accuracy"), xticklabels=[])
        axes["L"].set(xlabel=label("epoch"), ylabel=label("loss"))
        self.repaint = plane.draw(axes["R"], networks[max(networks)], classes)
        self.title = axes["R"].title
        theme.finish(figure)
        self.moving = [*axes["R"].images, *axes["R"].lines, *self.marks, self.title]
        for artist in self.moving:
            artist.set_animated(True)
        self.canvas = FigureCanvasAgg(figure)
        self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(figure.bbox)

    def at(self, epoch: int) -> bytes:
        net, tested = self.networks[epoch], self.plane.split
        self.repaint(net)
        error = 100 * np.mean(predict(net, tested.X_test) != tested.y_test)
        title = _("Epoch {epoch}: test error {error:.2f}%").format(epoch=epoch, error=error)
        if self.fit.stopped == "diverged" and epoch >= self.last_epoch:
            title = _("Diverged at epoch {epoch}").format(epoch=self.last_epoch)
        self.title.set_text(title)
        for mark in self.marks:
            mark.set_xdata([min(epoch, self.last_epoch)] * 2)
        self.canvas.restore_region(self.background)
        for artist in self.moving:
            self.canvas.figure.draw_artist(artist)
        file = io.BytesIO()
        Image.fromarray(np.asarray(self.canvas.buffer_rgba())).save(file, "PNG", compress_level=2)
        return file.getvalue()


def playground() -> None:
    """Show the playground. Where widgets cannot run, a still picture stands in for it."""
    ground = Playground()
    panel = widgets.Box(list(ground.controls.values()), layout={"flex_flow": "row wrap"})
    whole = widgets.VBox([panel, ground.picture, ground.lines, widgets.HTML(HIDE_STILL)])
    display(whole.add_class("bp-playground"))
    ground.still = display(ground.bundle(), raw=True, display_id="playground")
