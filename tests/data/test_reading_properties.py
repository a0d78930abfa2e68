"""A table written in any form reads back as the same data."""

import csv
import io
import random
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from bp_lab.data.reading import read

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
CLASSES = [
    ["oak", "red elm", "ash"],
    ["1", "2", "3"],
    ["合格", "不合格"],
    ["_a", "#let", "<b>x</b>"],
]


@st.composite
def tables(draw):
    """Features with a few gaps, and a label that has at least three rows in each class."""
    rng = random.Random(draw(st.integers(0, 10**6)))
    classes = draw(st.sampled_from(CLASSES))
    labels = classes * 3 + rng.choices(classes, k=draw(st.integers(3, 30)))
    rng.shuffle(labels)
    columns = {
        f"x{n}": [round(rng.uniform(-50, 50), 2) for _ in labels]
        for n in range(draw(st.integers(1, 6)))
    }
    for column in columns.values() if draw(st.booleans()) else ():
        column[rng.randrange(len(labels))] = None
    return pd.DataFrame(columns), labels


def lay_out(draw, table, gap):
    """The table's rows among titles, ids and notes, and the label option that it then needs."""
    features, labels = table
    at = draw(st.integers(0, features.shape[1]))
    rows = [list(features), *features.astype(object).fillna(gap).to_numpy().tolist()]
    ids = draw(st.booleans())
    for n, (row, label) in enumerate(zip(rows, ["class", *labels], strict=True)):
        row.insert(at, label)
        row[:0] = [n or "Id"] * ids
    header = draw(st.booleans())
    rows = rows if header else rows[1:]
    if draw(st.booleans()):
        rows.insert(draw(st.integers(0, len(rows))), [])
    top = draw(st.sampled_from([[], [["Measurements"], []]]))
    foot = draw(st.sampled_from([[], [[], ["Unchecked"]]]))
    return top + rows + foot, None if header else f"c{at + ids + 1}"


def check(table, content, label):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        path.write_bytes(content)
        data = read(path, label=label)
    features, labels = table
    pd.testing.assert_frame_equal(
        data.features.set_axis(features.columns, axis=1), features, check_exact=True
    )
    assert data.labels.tolist() == labels


@settings(seeded, max_examples=150)
@given(tables(), st.data())
def test_text(table, data):
    separator = data.draw(st.sampled_from(",;\t "))
    gap = data.draw(st.sampled_from(["?", "NA"] if separator == " " else ["?", "NA", ""]))
    rows, label = lay_out(data.draw, table, gap)
    # With one feature, "oak 1,5" would be as good a comma-separated row.
    if (separator in ";\t" or separator == " " and table[0].shape[1] > 1) and data.draw(
        st.booleans()
    ):
        rows = [[str(cell).replace(".", ",") for cell in row] for row in rows]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=separator,
        lineterminator=data.draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(rows)
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk"]))
    check(table, text.getvalue().encode(encoding), label)


@seeded
@given(tables(), st.data())
def test_workbook(table, data):
    rows, label = lay_out(data.draw, table, "")
    top, left = data.draw(st.integers(0, 2)), data.draw(st.integers(0, 2))
    old = data.draw(st.booleans())
    book = xlwt.Workbook() if old else openpyxl.Workbook()
    write = book.add_sheet("s").write if old else lambda r, c, v: book.active.cell(r + 1, c + 1, v)
    for r, row in enumerate(rows, top):
        for c, cell in enumerate(row, left):
            write(r, c, cell)
    book.save(content := io.BytesIO())
    check(table, content.getvalue(), label)


@settings(seeded, max_examples=20)
@given(tables())
def test_arff(table):
    features, labels = table
    lines = ["@relation r", *(f"@attribute {c} numeric" for c in features), "@attribute class {}"]
    rows = zip(features.astype(object).fillna("?").to_numpy(), labels, strict=True)
    lines += ["@data", *(",".join([*map(str, row), f"'{label}'"]) for row, label in rows)]
    check(table, "\n".join(lines).encode("utf-8"), None)
