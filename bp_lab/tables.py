"""A DataFrame as the report prints it, and as a spreadsheet opens it."""

from html import escape
from typing import Any

import pandas as pd

from bp_lab.language import _, later
from bp_lab.wording import cell, label

STATISTICS = {"mean": later("Mean"), "std": later("SD"), "median": later("Median"), "sum": ""}


def head(name: Any, part: Any) -> str:
    return (
        _("{name}: {part}").format(name=label(name), part=part) if part != "" else str(label(name))
    )


def flatten(frame: pd.DataFrame) -> pd.DataFrame:
    """Named index levels become columns, and every column is a (name, statistic) pair."""
    if frame.columns.nlevels == 1:
        frame = frame.set_axis(pd.MultiIndex.from_product([frame.columns, [""]]), axis=1)
    return frame.reset_index(drop=not any(frame.index.names) and frame.index.dtype.kind == "i")


def as_html(frame: pd.DataFrame) -> str:
    """A mean and its standard deviation share a column."""
    flat, columns = flatten(frame), []
    for (name, statistic), values in flat.items():
        texts = [cell(value, name) for value in values]
        if statistic == "std" and (name, "mean") in flat:
            continue
        if statistic == "mean" and (name, "std") in flat:
            texts = [
                f"{t} ± {cell(sd, name)}" for t, sd in zip(texts, flat[name, "std"], strict=True)
            ]
        side = "right" if values.dtype.kind in "iuf" else "left"
        alone = sum(other == name and part != "std" for other, part in flat.columns) == 1
        title = head(name, "" if alone and statistic in STATISTICS else statistic)
        rows = [f'<td style="text-align: {side}">{escape(text)}</td>' for text in texts]
        columns.append([f'<th style="text-align: {side}">{escape(title)}</th>', *rows])
    top, *body = (f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
    opening = '<table class="mathjax_ignore tex2jax_ignore">'
    return f"{opening}<thead>{top}</thead><tbody>{''.join(body)}</tbody></table>"


def as_csv(frame: pd.DataFrame) -> str:
    flat = flatten(frame)
    heads = [head(name, _(STATISTICS.get(part, part))) for name, part in flat.columns]
    flat = flat.set_axis(list(map(inert, heads)), axis=1).map(inert)
    return flat.to_csv(index=False, float_format="%.6g", lineterminator="\r\n")


def inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks text."""
    if value == float("inf"):
        return _("not reached")
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value
