"""Checks each comparison in the default chapters against their printed tables.

It shares no code with the findings: it reads the sentences and the tables as a grader would.
Run it for a wider trial than the tests make: python tests/findings/truth.py FIRST_SEED LAST_SEED
"""

import contextlib
import io
import os
import re
import sys
from collections import Counter
from itertools import pairwise
from unittest import mock

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd

import bp_lab as lab
from bp_lab.findings.finding import worded
from bp_lab.project import config, folder

N = r"([−+]?\d+(?:\.\d+)?)"
ORDINARY = [
    {"batch_size": 15, "epochs": 300},
    {"data": "wine"},
    {"scaling": "minmax"},
    {"activation": "tanh"},
    {"rates": [0.05, 0.2, 1, 2]},
    {"loss": "cross_entropy"},
    {"activation": "relu", "rate": 0.1},
    {"hidden": 3, "momentum": 0.5},
    {"epochs": 200, "rate": 2},
    {"split": "random", "train_fraction": 0.7},
    {"data": "breast_cancer", "epochs": 200},
    {"scaling": "none", "rate": 0.1},
]


def chapters(**settings):
    """The words, the tables, and the notebooks' variables of chapters 02 to 05."""
    words, tables, names = [], {}, {}

    def show(finding):
        places = "text", "abstract", "conclusion"
        words.append(" ".join(worded(finding, place) for place in places))

    with (
        mock.patch.dict(os.environ, {config.HANDOVER: lab.Settings(**settings).to_toml()}),
        mock.patch("bp_lab.show.discuss.show", show),
        mock.patch("bp_lab.table", lambda key, _text, frame, **_: tables.update({key: frame})),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        for path in sorted(folder.shipped("notebooks").glob("0[2-5]*.ipynb")):
            for cell in nbformat.read(path, 4).cells:
                if cell.cell_type == "code":
                    is_figure = "lab.panels" in cell.source
                    lines = re.findall(r"(?m)^(?:held_out|examples|lab\.discuss).*", cell.source)
                    exec("\n".join(lines) if is_figure else cell.source, names)
    plt.close("all")
    text = " ".join(words).replace("\\", "").replace("\u00a0", " ")
    return text, tables, names


def printed(table):
    """A table of rates or of momenta, with the decimals that the report prints."""
    columns = {
        "train": table["train_error", "mean"].round(2),
        "test": table["test_error", "mean"].round(2),
        "reached": table["reached", "sum"],
        "epochs": table["to_target", "median"].round(),
    }
    return pd.DataFrame(columns)


def numbers(text):
    return [float(found.replace("−", "-")) for found in re.findall(N, text)]


def rates_in(text, table):
    """ "1 to 30 or 300", as the rates of the table that it names."""
    parts = [numbers(part) for part in text.split(" or ")]
    return [rate for rate in table.index if any(p[0] <= rate <= p[-1] for p in parts)]


def is_best(text, table):
    good = table.train[rates_in(text, table)]
    others = table.train.drop(good.index)
    return good.max() <= table.train.min() + 1.011 and (others > good.max()).all()


def rules(tables, names):
    """For each kind of sentence, a pattern and whether the tables bear it out."""
    rates, heavy = printed(tables["rates"]), printed(tables["momentum-rates"])
    momenta, runs = printed(tables["momenta"]), names["s"].runs
    plain = printed(names["both"].runs.query("momentum == 0").groupby("rate").agg(names["columns"]))
    medians = names["study"].runs.groupby("method").to_target.median().round()
    means = tables["momentum-runs"].loc["mean", "test_error"].round(2)
    splits = names["resplit"].runs.groupby("method").test_error.mean()
    spreads = tables["ten-runs"].loc["std", "test_error"]
    linear, held_out, by_class = (
        np.mean(names["linear_errors"]),
        names["held_out"],
        names["by_class"],
    )
    final = names["final"].runs.groupby("method").test_error.mean()
    one_sample = 100 / len(names["final"].split.test)

    def fail(rows):
        return (rows.train > rates.train.min() + 1).all() and (rows.reached <= runs / 2).all()

    def moved(verb, before, after):
        before, after = float(before), float(after)
        return {"cut": after < before, "raised": after > before, "took": after == before}[verb]

    def quickest(table, which, epochs):
        fastest = table.index[table.epochs == table.epochs.min()]
        return list(fastest) == numbers(which) and table.epochs.min() == float(epochs)

    def lags(epoch, own, name, others):
        row = by_class.loc[int(epoch)]
        return round(row[name]) == float(own) < float(others) <= row.drop(name).min() + 1e-9

    def shifted():
        ends = [t.index[t.train <= t.train.min() + 1.005][[0, -1]] for t in (heavy, plain)]
        return (ends[0] < ends[1]).all()

    return {
        r"A learning rate of (.+?) gave (?:about )?the lowest": lambda text: is_best(text, rates),
        r"A learning rate of (.{1,40}?) gave the lowest": lambda text: (
            rates.train[rates_in(text, rates)] == rates.train.min()
        ).all(),
        rf"rates up to {N} were too small": lambda rate: fail(rates.loc[: float(rate)]),
        rf"rates from {N} were too large": lambda rate: fail(rates.loc[float(rate) :]),
        r"The best rates, (.+?), lie between": lambda text: (
            is_best(text, rates) and fail(rates.iloc[[0, -1]])
        ),
        rf"however, rose from {N}% at η = {N} to {N}% at η = {N}": lambda a, low, b, high: (
            rates.test[float(low)] == float(a) < float(b) == rates.test[float(high)]
        ),
        rf"quickest at η = (.+?), with a median of {N}": lambda *said: quickest(rates, *said),
        rf"quickest with α = (.+?), at a median of {N}": lambda *said: quickest(momenta, *said),
        r"each larger α was quicker": lambda: all(a > b for a, b in pairwise(momenta.epochs)),
        r"more momentum is not always quicker": lambda: (
            momenta.epochs.iloc[-1] > momenta.epochs.min()
        ),
        rf"(cut|raised|took) the median time to .+? from {N} epochs to {N}": lambda *said: (
            moved(*said) and list(map(float, said[1:])) == [*medians[["Plain descent", "Momentum"]]]
        ),
        r"speeds training up": lambda: medians["Momentum"] < medians["Plain descent"],
        r"at least as quick|gain comes from the longer step": lambda: (
            medians["Matched rate"] <= medians["Momentum"]
        ),
        r"does not explain all": lambda: medians["Matched rate"] > medians["Momentum"],
        rf"(cut|raised|took) the mean test error from {N}% to {N}%": moved,
        r"tested (worse|better) on the fixed split": lambda word: (
            (means["Momentum"] > means["Plain descent"])
            == (splits["Momentum"] < splits["Plain descent"])
            == (word == "worse")
        ),
        r"improvement is not special": lambda: (
            splits[["Momentum", "Matched rate"]].max() < splits["Plain descent"]
        ),
        r"classes, beats the network|linear classifier did better": lambda: (
            linear < splits["Momentum"]
        ),
        r"the network beats a linear": lambda: linear > splits["Momentum"],
        r"best rates were (.+?) with no momentum and (.+?) with": lambda without, with_it: (
            is_best(without, plain) and is_best(with_it, heavy)
        ),
        rf"still trains well at a matched rate of {N}": lambda matched: (
            heavy.train.loc[: float(matched) * (1 - names["momentum"]) * 1.01].iloc[-1]
            <= heavy.train.min() + 1.011
            and (plain.train.loc[float(matched) * 0.99 :] > plain.train.min() + 1).all()
        ),
        r"moves the good range towards smaller": shifted,
        r"The SD is larger with new splits": lambda: spreads["New splits"] > spreads["Same split"],
        rf"at epoch {N} the network had only {N}% of (.+?) right, but at least {N}%": lags,
        r"so the fit was unfinished": lambda: by_class.iloc[-1].min() < 100,
        rf"That gives η = {N}, α = {N} and {N} epoch": lambda rate, alpha, epochs: (
            round(held_out.loc[f"α = {alpha}, {epochs}", rate], 1)
            == held_out.min(axis=None).round(1)
        ),
        r"too little to rank them": lambda: np.ptp(final.to_numpy()) <= 1.001 * one_sample,
        rf"{N} \(95% interval {N} to {N}\)": lambda *said: (
            numbers(said[1]) <= numbers(said[0]) <= numbers(said[2])
        ),
    }


def checked(**settings):
    """How many sentences of each kind were checked, and those that are false."""
    text, tables, names = chapters(**settings)
    counts, false = Counter(), []
    for pattern, holds in rules(tables, names).items():
        for sentence in re.finditer(pattern, text):
            counts[pattern] += 1
            if not holds(*sentence.groups()):
                false.append(sentence[0])
    return counts, false


if __name__ == "__main__":
    first, last = map(int, sys.argv[1:])
    total = Counter()
    for settings in [*ORDINARY, *({"seed": seed} for seed in range(first, last + 1))]:
        counts, false = checked(**settings)
        total += counts
        print(settings, counts.total(), "checked", *false, flush=True)
    print(*(f"{count:5} {pattern}" for pattern, count in total.items()), sep="\n")
