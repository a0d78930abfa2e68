"""The playground's controls and lines, without a browser."""

import html
import re
from itertools import product
from pathlib import Path

import pytest

from bp_lab.show.playground import Playground


def start(settings="epochs = 20", **values):
    Path("lab.toml").write_text(settings, "utf-8")
    ground = Playground()
    for name, value in values.items():
        ground.controls[name].value = value
    return ground


def lines(ground):
    return html.unescape(re.sub("<[^>]*>", "", ground.lines.value))


def scene(ground):
    return ground.scene(**{k: v for k, v in ground.chosen().items() if k != "epoch"})


@pytest.fixture(autouse=True)
def new_kernel(monkeypatch):
    monkeypatch.setattr(Playground, "offered", {}, raising=False)


def test_the_moved_control_stays_and_the_others_follow():
    ground = start("epochs = 2")
    own = ground.controls
    moves = [(name, v) for name in ("activation", "output", "loss") for v in own[name].options]
    for name, value in (move for pair in product(moves, repeat=2) for move in pair):
        own[name].value = value
        assert f'{name} = "{value}"' in lines(ground) and ground.picture.value


def test_adam_disables_momentum():
    ground = start(momentum=0.5, optimizer="adam")
    assert ground.controls["momentum"].disabled and "notebook 03" in lines(ground)
    ground.controls["optimizer"].value = "sgd"
    assert not ground.controls["momentum"].disabled and "momentum = 0.5\n" in lines(ground)


def test_a_diverged_run_has_one_title():
    shown = scene(start(activation="relu", output="linear", rate=1000))
    titles = [ax.get_title() for ax in shown.canvas.figure.axes if ax.get_title()]
    assert titles == [f"Diverged at epoch {shown.last_epoch}"]
    shown.at(0)
    assert shown.title.get_text().startswith("Epoch 0")


@pytest.mark.parametrize(
    ("chapters", "values"),
    [
        ([], {"momentum": 0.5, "schedule": "adaptive"}),
        ([0, 2, 9], {"momentum": 0.5}),
        ([0, 5, 9], {}),
    ],
)
def test_a_run_that_the_report_does_not_print(chapters, values):
    assert "no place" in lines(start(f"epochs = 20\nchapters = {chapters}", **values))


def test_the_reason_is_given():
    assert "only at a constant rate" in lines(start(momentum=0.5, schedule="adaptive"))


def test_each_data_set_keeps_its_controls():
    ground = start(rate=0.2)
    ground.controls["data"].value = "xor"
    assert ground.controls["rate"].value == 2
    ground.controls["data"].value = "lab"
    assert "rate = 0.2\n" in lines(ground)


@pytest.mark.parametrize("momentum", [0, 0.5, 0.9])
def test_pasted_lines_give_the_same_run_again(momentum):
    first = start(momentum=momentum, rate=0.2, epoch=10)
    assert lines(start(lines(first))) == lines(first)


def test_a_new_kernel_says_that_it_shows_no_momentum():
    assert "ignores momentum = 0.5" in lines(start("epochs = 20\nmomentum = 0.5"))


def test_a_run_that_the_core_refuses_hides_the_picture(monkeypatch):
    ground = start()
    with monkeypatch.context() as patch:
        patch.setattr(ground, "scene", lambda **_: int("refused"))
        ground.controls["seed"].value = 1
    assert "refused" in lines(ground) and ground.picture.layout.visibility == "hidden"
    ground.controls["seed"].value = 2
    assert ground.picture.layout.visibility == "visible"
