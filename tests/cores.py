"""Cores as students edit them, and the loop of bp.train that a sweep must equal."""

import ast
import random
import sys
from pathlib import Path
from types import ModuleType
from unittest import mock

import numpy as np

import bp_lab as lab
from bp_lab.project import folder

SOURCE = folder.shipped("bp_core.py").read_text("utf-8")
SLOWER = "one network at a time"
SWEEP = {"runs": 2, "rate": [0.5, 3], "momentum": 0.5, "epochs": 30, "dtype": "float64"}


def written(code, source=SOURCE):
    """The core with these functions in place of its own. Other statements go at its end."""
    own = {getattr(node, "name", None): node for node in ast.parse(code).body}
    lines = source.split("\n")
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.FunctionDef) and node.name in own:
            new = own.pop(node.name)
            lines[node.lineno - 1 : node.end_lineno] = [ast.get_source_segment(code, new)]
    for node in ast.parse(code).body:
        if getattr(node, "name", None) in own:
            lines.append(ast.get_source_segment(code, node) + "\n")
    return "\n".join(lines)


def edited(old, new, source=SOURCE):
    assert source.count(old) == 1, old
    return source.replace(old, new)


def loaded_anew(source):
    module = ModuleType("bp_core")
    with mock.patch.dict(sys.modules, bp_core=module):
        exec(compile(source, "<a core>", "exec"), vars(module))
    return module


def loop(data, runs, rate, dtype, source=None, prepare=lambda bp: {}, **settings):
    """Each run's fit and test error, with the core loaded anew for each.

    `prepare` does what a cell has done to that core, and gives further settings.
    """
    source = source or Path(sys.modules["bp_core"].__file__).read_text("utf-8")
    split = lab.split(data, dtype=dtype)
    generators = np.random.get_state(), random.getstate()
    results = []
    for own_rate in rate:
        for run in range(1, runs + 1):
            bp = loaded_anew(source)
            config = settings | prepare(bp)
            if isinstance(config.get("schedule"), str):
                config["schedule"] = getattr(bp, config["schedule"])
            table = lab.codes(config.pop("code", "one_hot"), 3, config.get("output", "sigmoid"))
            kinds = {
                key: config.pop(key) for key in config.keys() & {"activation", "output", "init"}
            }
            weights, shuffle = lab.stream(0, run, "weights"), lab.stream(0, run, "shuffle")
            net = bp.Network.random(4, config.pop("hidden", 10), table.shape[1], weights, **kinds)

            config = bp.Config(rate=own_rate, **config)
            fit = bp.train(net, split.X_train, table[split.y_train], config, seed=shuffle)
            wrong = lab.predict(fit.network, split.X_test, table) != split.y_test
            results.append((fit, 100 * wrong.mean()))
            np.random.set_state(generators[0])
            random.setstate(generators[1])
    return results


def assert_same(study, results, rtol=1e-6):
    for found, (fit, _error) in zip(study.results, results, strict=True):
        assert found.stopped == fit.stopped
        for name in "loss", "accuracy", "rate":
            np.testing.assert_allclose(getattr(found, name), getattr(fit, name), rtol, 1e-12)
        for layer, expected in zip(found.layers, fit.network.layers, strict=True):
            np.testing.assert_allclose(np.vstack(layer), np.vstack(expected), 10 * rtol, 1e-9)
    np.testing.assert_allclose(study.runs.test_error, [error for _fit, error in results])
