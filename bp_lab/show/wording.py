"""Numbers and names as a sentence, a table head or an axis shows them."""

import re
import string
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from bp_lab import language
from bp_lab.language import _, later

LABELS = {
    "accuracy": later("Training accuracy (%)"),
    "activation": later("Activation"),
    "batch_size": later("Batch size"),
    "converged": later("Runs converged"),
    "current_rate": later("Learning rate"),
    "epoch": later("Epoch"),
    "epochs": later("Epochs"),
    "final_loss": later("Final loss"),
    "hidden": later("Hidden units"),
    "loss": later("Loss"),
    "method": later("Method"),
    "momentum": later("Momentum"),
    "rate": later("Learning rate"),
    "reached": later("Runs on target"),
    "run": later("Run"),
    "scaling": later("Scaling"),
    "schedule": later("Schedule"),
    "test_accuracy": later("Test accuracy (%)"),
    "test_error": later("Test error (%)"),
    "threshold": later("Error threshold"),
    "to_target": later("Epochs to target"),
    "train_error": later("Training error (%)"),
    "updates": later("Updates"),
    "updates_to_target": later("Updates to target"),
    "weight_decay": later("Weight decay"),
}
SPECS = dict.fromkeys(["rate", "momentum", "weight_decay", "threshold"], "g")
SPECS |= dict.fromkeys(["epochs", "to_target", "updates_to_target"], ".0f") | {"final_loss": ".4f"}


def label(column: Any) -> Any:
    """What a column of a study is called in the report. Any other name stays as it is."""
    return _(LABELS[column]) if column in LABELS else column


def cells(values: pd.Series, column: Any, decimals: int) -> list[str]:
    """A table's column. Numbers get fixed decimals, unless they are all tiny or some are huge."""
    largest = values.abs().max() if values.dtype.kind == "f" else 0
    spec = SPECS.get(
        column, ".2g" if 1e-9 < largest < 0.005 or 1e7 < largest < np.inf else f".{decimals}f"
    )

    def cell(value: Any) -> str:
        if pd.isna(value):
            return "–"
        if not isinstance(value, float | np.floating):
            return str(value)
        return _("not reached") if np.isinf(value) else number(float(value), spec)

    return list(map(cell, values))


def number(value: float, spec: str) -> str:
    """A number as print has it, with a true minus sign and a power of ten in place of "e"."""
    digits, _e, power = format(value, spec).replace("-", "−").partition("e")
    if not power:
        return digits.removeprefix("−") if not digits.strip("−0.") else digits
    raised = str(int(power.replace("−", "-"))).translate(
        str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
    )
    return f"10{raised}" if digits == "1" else f"{digits}×10{raised}"


def mean_sd(values: Iterable[float]) -> str:
    sample = pd.Series(values)
    return f"{sample.mean():.2f}\u00a0±\u00a0{sample.std():.2f}"


def listed(items: Iterable[Any], most: int = 8) -> str:
    """Items as a phrase: a, b and c."""
    words = [f"{item:g}" if isinstance(item, float) else str(item) for item in items]
    if len(words) > most:
        words[most - 2 :] = [_("{count} more").format(count=len(words) - most + 2)]
    if len(words) < 2:
        return "".join(words)
    first = words[0]
    for word in words[1:-1]:
        first = _("{first}, {second}").format(first=first, second=word)
    return _("{first} and {last}").format(first=first, last=words[-1])


def joined(sentences: Iterable[str]) -> str:
    """Sentences as one paragraph. Chinese has no space between them."""
    return ("" if language.current == "zh" else " ").join(filter(None, sentences))


def escape(text: str) -> str:
    """Markdown that shows this text and nothing else, in Jupyter and in the report."""
    marked = re.sub(
        f"[{re.escape(string.punctuation)}]",
        r"\\\g<0>",
        re.sub(r"\s+", " ", text, flags=re.ASCII).strip(),
    )
    return marked.replace(r"\$", r"<span>\$</span>")  # alone in its element, it pairs with no other


class Prose(string.Formatter):
    """Fills in a Markdown sentence. Whatever is filled in stays text."""

    def format_field(self, value: Any, format_spec: str) -> str:
        numeric = isinstance(value, float | np.floating)
        return escape(number(value, format_spec) if numeric else format(value, format_spec))
