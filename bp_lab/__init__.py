"""Everything in the lab that is not the network: data, experiments, statistics and the report.

Names are imported on first use, so that the command line and the workers start quickly.
"""

from importlib import import_module
from typing import Any

from bp_lab.project import core

core.install()

MODULES = {
    "errors": ["LabError"],
    "project.config": ["Settings", "settings"],
    "data.table": ["Data"],
    "data.loading": ["load", "is_iris", "toy"],
    "data.splitting": ["split"],
    "data.scaling": ["preprocessor"],
    "data.coding": ["codes", "predict"],
    "experiments.sweeping": ["sweep"],
    "experiments.stats": ["compare", "interval", "ratio", "share"],
    "experiments.estimator": ["BPClassifier"],
    "experiments.tuning": ["tune"],
    "show.notebook": ["setup", "say", "figure", "table", "source", "included"],
    "show.wording": ["listed", "joined", "mean_sd"],
    "show.theme": ["COLOURS", "panels"],
    "show.diagrams": ["draw_neuron", "draw_network"],
    "show.plots": ["pair_plot", "confusion", "sample_strip", "regions", "dot_plot"],
    "show.provenance": ["versions", "settings_table"],
    "show.playground": ["playground"],
}
HOME = {name: module for module, names in MODULES.items() for name in names}
__all__ = list(HOME)


def __getattr__(name: str) -> Any:
    if name not in HOME:
        raise AttributeError(f"module 'bp_lab' has no attribute {name!r}")
    return getattr(import_module(f"bp_lab.{HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
