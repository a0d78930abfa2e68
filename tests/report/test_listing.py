"""What the appendix lists."""

from pathlib import Path

import pytest
from nbformat import v4

import bp_lab as lab
from bp_lab.project import folder
from bp_lab.report import listing

CORE = folder.shipped("bp_core.py").read_text("utf-8")
EXTRAS = "def softmax", "def cross_entropy", "def adam", "def adaptive", '["relu"] =', "def mine"


def listed(code="", source=CORE, **settings):
    about = {"bp_lab": {"kind": "listing"}}
    output = v4.new_output("display_data", {"text/markdown": source}, metadata=about)
    notebook = v4.new_notebook(cells=[v4.new_code_cell(code, outputs=[output])])
    listing.complete({Path("04_a.ipynb"): notebook}, source, lab.Settings(**settings))
    return notebook.cells[0].outputs[0].data["text/markdown"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, []),
        ({"optimizer": "adam"}, ["def adam"]),
        ({"output": "softmax", "loss": "cross_entropy"}, ["def softmax", "def cross_entropy"]),
        ({"code": "lab.sweep(data, activation='relu')"}, ['["relu"] =']),
        ({"code": "bp.Config(schedule=bp.adaptive)"}, ["def adaptive"]),
        (
            {"source": CORE + "\n\ndef mine(z):\n    return softmax(z)\n"},
            ["def softmax", "def mine"],
        ),
        ({"source": CORE.replace("* 1.05", "* 1.5")}, ["def adaptive"]),
    ],
)
def test_only_the_extras_that_are_used_or_are_the_students(given, expected):
    text = listed(**given)
    assert "def train(" in text and [name for name in EXTRAS if name in text] == expected


def test_an_experiment_comes_with_the_values_that_it_is_given():
    text = listed("rates = [1]\ncolour = 2\nstudy = lab.sweep(data, rate=rates)\nprint(colour)")
    assert text.endswith("# 04_a.ipynb\nrates = [1]\nstudy = lab.sweep(data, rate=rates)\n``````")


def test_a_chinese_report_has_chinese_comments():
    assert "Part 1" in listed() and "Part 1" not in listed(language="zh")
