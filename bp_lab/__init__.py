"""Everything in the lab that is not the network: data, experiments, statistics and the report.

Names are imported on first use, so that the command line and the workers start quickly.
"""

from importlib import import_module
from typing import Any

from bp_lab.folder import prefer_own_core

prefer_own_core()

MODULES = {
    "config": ["Settings", "settings"],
    "errors": ["LabError"],
    "data": ["Data"],
    "loading": ["load", "is_iris", "toy"],
    "splitting": ["split"],
    "scaling": ["preprocessor"],
    "coding": ["codes", "predict"],
    "sweeping": ["sweep"],
    "stats": ["compare", "interval", "ratio", "share"],
    "estimator": ["BPClassifier"],
    "tuning": ["tune"],
    "notebook": ["setup", "say", "figure", "table", "source", "included"],
    "wording": ["listed", "joined", "mean_sd"],
    "theme": ["COLOURS", "panels"],
    "diagrams": ["draw_neuron", "draw_network"],
    "plots": ["pair_plot", "confusion", "sample_strip", "regions", "dot_plot"],
    "provenance": ["versions", "settings_table"],
    "widgets": ["playground"],
}
HOME = {name: module for module, names in MODULES.items() for name in names}
__all__ = list(HOME)


def __getattr__(name: str) -> Any:
    if name not in HOME:
        raise AttributeError(f"module 'bp_lab' has no attribute {name!r}")
    return getattr(import_module(f"bp_lab.{HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
