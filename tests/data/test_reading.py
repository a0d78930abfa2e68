"""Files as people save them: each reads like the clean one, or is refused with its cause."""

import gzip
import re
import zipfile
from pathlib import Path

import docx
import numpy as np
import openpyxl
import pytest
from PIL import Image
from scipy.io import savemat

from bp_lab.data.reading import read
from bp_lab.errors import LabError

HEADER = "mass,girth,kind"
X = [[1.25 + (7 * i % 12) / 2, 9.5 - (5 * i % 12) / 4] for i in range(12)]
Y = ["oak", "elm", "ash"] * 4
ROWS = [f"{a},{b},{y}" for (a, b), y in zip(X, Y, strict=True)]
CODED = [f"{a},{b},{i % 3}" for i, (a, b) in enumerate(X)]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(lines, name="t.csv", encoding="utf-8"):
    Path(name).write_bytes("\n".join(lines).encode(encoding))
    return Path(name).resolve()


def book(name="t.xlsx", **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, lines in sheets.items():
        sheet = workbook.create_sheet(title)
        for line in lines:
            sheet.append([cell or None for cell in line.split(",")])
    workbook.save(name)
    return workbook


def swap(lines, old, new):
    return [line.replace(old, new) for line in lines]


def with_first(cells, lines=ROWS):
    return [f"{cell},{line}" for cell, line in zip(cells, lines, strict=False)]


def refusal(*args, **options):
    with pytest.raises(LabError) as caught:
        read(*args, **options)
    return str(caught.value)


SAME = {
    "sep line": ["sep=;", *swap([HEADER, *ROWS], ",", ";")],
    "bars": swap([HEADER, *ROWS], ",", "|"),
    "spaces and decimal commas": swap(swap(ROWS, ",", " "), ".", ","),
    "tabs and spaces": swap(ROWS[:8], ",", "\t") + swap(ROWS[8:], ",", "  "),
    "ragged tabs": swap(ROWS[:3], ",", "\t\t") + swap(ROWS[3:], ",", "\t"),
    "full-width commas": [HEADER, *ROWS[:5], *swap(ROWS[5:], ",", "，")],
    "full-width digits": swap(swap(ROWS, "5", "５"), ".", "．"),
    "separator after data rows only": [HEADER, *(row + "," for row in ROWS)],
    "separator after the header only": [HEADER + ",", *ROWS],
    "title": ["Trees of 2024", "", HEADER, *ROWS],
    "padded title": ["Trees,,", ",,", HEADER, *ROWS],
    "title without header": ["Trees of the park", *ROWS],
    "export details": ["Plot,7", "Rows,12", HEADER, *ROWS],
    "group names": ["size,,name", HEADER, *ROWS],
    "units": [HEADER, "kg,cm,", *ROWS],
    "notes on the right": [HEADER + ",,about,", ROWS[0] + ",,n,12", *(r + ",,," for r in ROWS[1:])],
    "notes on the left": ["plot 7,," + HEADER, *(",," + row for row in ROWS)],
    "totals": [HEADER, *ROWS, "48,97.5,合计"],
    "footnotes": [HEADER, *ROWS, "", "Source: survey 3", "n = 12"],
    "comments": ["# first", *ROWS[:4], "# second day", *ROWS[4:]],
    "numpy header": swap(["#," + HEADER, *ROWS], ",", " "),
    "counts": ["12,2", *ROWS],
    "counts and classes": ["12,2,oak tree,elm tree,ash tree", *ROWS],
    "repeated header": [HEADER, *ROWS[:6], HEADER, *ROWS[6:]],
    "numbers as names": ["400,450,class", *ROWS],
    "default names": ["0,1,2", *ROWS],
    "header without the label": ["mass,girth", *ROWS],
    "header without row names": [HEADER, *with_first([8, 3, 41, 9, 77, 2, 5, 60, 1, 33, 4, 20])],
    "row numbers without header": with_first(range(1, 13)),
    "row numbers with gaps": with_first([1, 2, 3, 5, 6, 7, 8, 11, 12, 13, 14, 15]),
    "ids that restart": ["编号," + HEADER, *with_first([1, 2, 3] * 4)],
    "names": ["who," + HEADER, *with_first(f"tree {letter}" for letter in "abcdefghijkl")],
    "label spellings": [*ROWS[:9], *swap(swap(ROWS[9:], "oak", " OAK "), "elm", "ｅｌｍ.")],
}


@pytest.mark.parametrize("lines", SAME.values(), ids=SAME)
def test_reads_like_the_clean_file(lines):
    data = read(save(lines))
    assert data.features.to_numpy().tolist() == X
    assert data.labels.tolist() == Y


REFUSED = {
    "empty": ([], "holds no table"),
    "header alone": ([HEADER], "t.csv"),
    "web page": (["<html><table>", *ROWS], "not a plain-text table"),
    "short row": ([HEADER, *ROWS[:4], "1.5,oak", *ROWS[4:]], "line 6: 3 values are expected"),
    "long row": ([*ROWS, "1.5,2,3,oak"], "line 13: 3 values"),
    "cut last row": ([*ROWS, "1.5,2"], "line 13"),
    "last row cut to one value": ([*ROWS, "1."], "line 13"),
    "cut first row": (["5,oak", *ROWS], "line 1:"),
    "first row cut to its label": (["ak", *ROWS], "line 1:"),
    "cut row below the header": ([HEADER, "5,oak", *ROWS], "line 2:"),
    "words in the middle": ([*ROWS[:4], "second day", *ROWS[4:]], "line 5"),
    "open quote": ([*ROWS[:2], '1,2,"oak', *ROWS[2:]], "line 3: a quotation mark"),
    "stray word": ([HEADER, *ROWS, "1,big,oak"], 'line 14, column "girth": "big"'),
    "stray word in the first row": (["big,1,oak", *ROWS], 'line 1, column "c1"'),
    "stray words below the header": ([HEADER, "big,big,oak", *ROWS], 'line 2, column "mass"'),
    "stray label": ([*CODED, "1,2,two"], 'line 13, column "c3": "two"'),
    "infinity": ([*ROWS, "-inf,1,oak"], '"-inf" is not a finite number'),
    "underscore": ([*ROWS, "1_0,1,oak"], '"1_0"'),
    "thousands": ([*ROWS, '"1,500",1,oak'], "thousands separator"),
    "units in cells": (["w,b,class", *(r.replace(",", " kg,", 1) for r in ROWS)], "with a unit"),
    "bare decimal commas": ([HEADER, *swap(ROWS, ".", ",")], "the header has 3 names"),
    "years as names": (["1990,2005,tree", *ROWS * 2], "line 1: these numbers are far larger"),
    "bare totals": ([*CODED * 2, "96,195,24"], "line 25: these numbers are far larger"),
    "one class": ([f"{a},{b},oak" for a, b in X], 'only one class, "oak"'),
    "continuous": ([f"{a},{b}" for a, b in X], "labels must be a column of this file"),
    "label first": ([f"{i % 3},{a},{b}" for i, (a, b) in enumerate(X)], '"c1" (3)'),
    "two text columns": (with_first("nnss" * 3), "--label"),
    "two named labels": (["target,a,b,class", *with_first("0011" * 3)], '"target" (2)'),
}


@pytest.mark.parametrize(("lines", "cause"), REFUSED.values(), ids=REFUSED)
def test_refusal_names_file_and_cause(lines, cause):
    message = refusal(save(lines))
    assert message.startswith("t.csv")
    assert cause in message


def test_notes_say_how_the_file_was_read():
    rows = with_first(range(1, 15), [*ROWS, "?,1,OAK", "2,2,"])
    data = read(save(["树木", "no," + HEADER, *rows], encoding="gbk"))
    assert data.name == "t.csv"
    assert data.notes == (
        "t.csv is read as comma-separated text in GB18030.",
        "Line 2 holds the column names.",
        'Lines skipped as not data: 1 ("树木").',
        'The label is the column "kind".',
        'Left out as row numbers, ids or names: "no".',
        'In "kind", other spellings are merged: "OAK" → "oak".',
        "Rows left out for having no label: 1, starting at line 16 of t.csv.",
        'Values are missing in "mass" (1).',
        'Classes with fewer than five rows: "elm" (4), "ash" (4).',
    )
    assert data.features.index.tolist() == data.labels.index.tolist() == list(range(13))


def test_text_features_gaps_and_constants():
    rows = with_first(["None,7", "clay,7", "NA,7", "Clay,7", "clay,7", "?,7"] * 2)
    features = read(save(["soil,plot,mass,girth,class", *rows])).features
    assert features["soil"].fillna("").tolist() == ["None", "clay", "", "clay", "clay", ""] * 2
    assert features["plot"].tolist() == [7.0] * 12


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        (["EU", "AS", "NA"], ["AS", "EU", "NA"]),
        (["mild", "None", "severe"], ["None", "mild", "severe"]),
        (["oak", "elm", "NA"], ["elm", "oak"]),
        (["0.0", "1.0", "nan"], ["0", "1"]),
        (["+1", "-1", "1"], ["-1", "1"]),
        (["+", "-", "?"], ["+", "-"]),
    ],
)
def test_classes(written, classes):
    assert read(save(f"{a},{b},{written[i % 3]}" for i, (a, b) in enumerate(X))).classes == classes


@pytest.mark.parametrize("header", [[], ["sky,wind,go"]])
def test_table_of_words(header):
    rows = ["sun,calm,yes", "rain,gale,no", "sun,gale,yes", "rain,calm,no"] * 2
    data = read(save([*header, *rows, "fog,breeze,no"]), label="c3")
    assert data.features.iloc[:, 0].tolist() == ["sun", "rain"] * 4 + ["fog"]


def test_names_stay_text():
    names = ["#let", "<b>x</b>", "$5_$", "_a", "=1+1"]
    rows = [f"{a},{b},{a},{b},{names[i % 5]}" for i, (a, b) in enumerate(X)]
    data = read(save([",".join(names), *rows]))
    assert [*data.features, data.labels.name] == names
    assert data.labels.tolist()[:5] == names


def test_options_name_columns():
    path = save(["a,a,b,Kind", *with_first("nnss" * 3)])
    data = read(path, label="kind", drop=["c1"])
    assert list(data.features) == ["a (2)", "b"]
    assert 'Did you mean "Kind"' in refusal(path, label="Kinde")


def test_one_hot_label():
    rows = [f"{a},{b},{i % 2},{1 - i % 2}" for i, (a, b) in enumerate(X)]
    path = save([*rows, "1,1,0,0"])
    assert "--label c3,c4" in refusal(path)
    for label in (["c3", "c4"], "c3,c4"):
        assert read(path, label=label).labels.tolist() == ["c4", "c3"] * 6
    assert "line 13" in refusal(save([*rows, "1,1,1,1"]), label=["c3", "c4"])


def test_encoding_option():
    path = save(swap(ROWS, "oak", "дуб"), encoding="cp1251")
    assert read(path, encoding="cp1251").labels[0] == "дуб"
    assert "--encoding" in refusal(save(ROWS, encoding="utf-16-le"))


def test_full_width_commas_in_gbk():
    assert read(save(["1，2，甲", "3，5，乙"] * 9, encoding="gbk"), label="c3").classes == [
        "乙",
        "甲",
    ]


def test_arff():
    head = ["% trees", "@RELATION t", "@attribute plot {1,2}", "@attribute 'dry mass' real"]
    head += ["@attribute girth real", "@attribute kind {'red oak',elm,ash}", "@data", "% first"]
    data = read(save(head + swap(with_first("12" * 6), "oak", "'red oak'")), label="kind")
    assert data.features.iloc[0].to_dict() == {"plot": "1", "dry mass": 1.25, "girth": 9.5}
    assert data.classes == ["ash", "elm", "red oak"]


def test_test_file_is_matched_by_name():
    train = save(["id," + HEADER, *with_first(range(12))])
    data = read(train, test=save(["Kind;girth;id;mass", "ELM;2,5;0;1", "oak;4;1;3"], "u.csv"))
    assert data.train_rows == 12
    assert data.features.to_numpy().tolist() == [*X, [1, 2.5], [3, 4]]
    assert data.labels.tolist() == [*Y, "elm", "oak"]


@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize("header", [[], ["n," + HEADER]])
def test_short_test_file_with_restarting_row_numbers(count, header):
    train = save(header + with_first(range(1, 13)))
    data = read(train, test=save(header + with_first(range(1, count + 1)), "u.csv"))
    assert data.features.to_numpy().tolist() == X + X[:count]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([HEADER, *ROWS, "1,2,yew"], 'u.csv, line 14, column "kind": "yew" is not a class'),
        (["mass,girth", *(f"{a},{b}" for a, b in X)], 'u.csv has no column "kind"'),
        ([HEADER, *(f"{a},{b},?" for a, b in X)], "u.csv has no labels"),
        ([HEADER, *(f"{a},{b}," for a, b in X)], "u.csv has no labels"),
        (["mass,height,kind", *ROWS], 'u.csv has no column "girth"'),
        (["age," + HEADER, *with_first("12" * 6)], 'Only u.csv has "age"'),
        (with_first("12" * 6), "u.csv has 4 columns, but t.csv has 3"),
        ([HEADER, *ROWS, "x,2,oak"], 'u.csv, line 14, column "mass"'),
    ],
)
def test_files_that_disagree(lines, cause):
    assert cause in refusal(save([HEADER, *ROWS]), test=save(lines, "u.csv"))


def test_sheets():
    book(about=["Measured in May"], trees=[HEADER, *ROWS])
    assert read("t.xlsx").labels.tolist() == Y
    book(may=[HEADER, *ROWS], june=[HEADER, *ROWS[:9]])
    assert '--sheet with one of: "may", "june"' in refusal("t.xlsx")
    assert len(read("t.xlsx", sheet="June").labels) == len(read("t.xlsx", sheet=2).labels) == 9
    assert "no sheet" in refusal("t.xlsx", sheet="july")


def test_merged_labels_and_a_remark_beside_the_table():
    workbook = book(s=[HEADER, *sorted(ROWS, key=lambda row: row[-3:])])
    for cells in ("C2:C5", "C6:C9", "C10:C13"):
        workbook["s"].merge_cells(cells)
    workbook["s"]["E4"] = "check this"
    workbook.save("t.xlsx")
    data = read("t.xlsx")
    assert data.labels.tolist() == sorted(Y) and '"check this".' in data.notes[1]


CLASSES = np.arange(12) % 3 + 1
MATLAB = {
    "two arrays": {"y": CLASSES[:, None], "X": X, "n": 12, "names": np.array(["a", "b"], object)},
    "a sample a column, one-hot": {"t": np.eye(3)[CLASSES - 1].T, "x": np.transpose(X)},
    "labels as text": {"meas": X, "species": CLASSES.astype(str).astype(object)},
    "one table": {"data": np.c_[X, CLASSES]},
    "a struct": {"trees": {"X": X, "y": CLASSES}},
    "beside a struct array": {"X": X, "y": CLASSES, "s": np.zeros(2, [("a", float)])},
}


@pytest.mark.parametrize("arrays", MATLAB.values(), ids=MATLAB)
def test_matlab(arrays):
    savemat("t.mat", arrays, do_compression=True)
    data = read("t.mat")
    assert data.features.to_numpy().tolist() == X and (data.y + 1 == CLASSES).all()


def test_matlab_files_that_need_a_choice_or_are_damaged():
    savemat("t.mat", {"X": X, "y": CLASSES, "Z": X, "short": [1, 2, 3]})
    assert "--sheet X,y; it has: X, y, Z, short" in refusal("t.mat")
    assert len(read("t.mat", sheet="Z, y").y) == 12
    assert "same number of samples" in refusal("t.mat", sheet="X,short")
    Path("t.mat").write_bytes(Path("t.mat").read_bytes()[:200])
    assert "damaged" in refusal("t.mat")


def test_an_archive_with_one_table():
    text = "\n".join([HEADER, *ROWS])
    Path("t.gz").write_bytes(gzip.compress(text.encode()))
    with zipfile.ZipFile("t.zip", "w") as archive:
        for name in "trees/t.csv", "__MACOSX/._t.csv", "README.txt":
            archive.writestr(name, text)
    assert read("t.gz").labels.tolist() == read("t.zip").labels.tolist() == Y
    with zipfile.ZipFile("t.zip", "a") as archive:
        archive.writestr("u.csv", text)
    assert "holds 2 files" in refusal("t.zip")
    Path("t.gz").write_bytes(gzip.compress(b"1,a\n" * 27_000_000, 1))
    assert "100 MB" in refusal("t.gz")


def test_another_kind_of_file_is_named():
    Image.new("RGB", (9, 9)).save("t.csv", "PNG")
    docx.Document().save("t.docx")
    assert "is a .png file" in refusal("t.csv") and "is a .docx file" in refusal("t.docx")
    assert read(save(["BMI,girth,kind", *ROWS])).labels.tolist() == Y  # begins as a bitmap does


def test_files_that_cannot_be_opened():
    assert "gone.csv cannot be read" in refusal("gone.csv")
    book(s=ROWS)
    Path("t.xlsx").write_bytes(Path("t.xlsx").read_bytes()[:900])
    assert "damaged" in refusal("t.xlsx")


def test_limits():
    with Path("big.csv").open("wb") as file:
        file.truncate(100 * 2**20 + 1)
    assert "100 MB" in refusal("big.csv")
    assert "100,000 rows" in refusal(save(["1,a", "2,b"] * 50_000 + ["3,a"]))
    assert "1,000 features" in refusal(save(["0.5," * 1500 + "a"] * 4))
    assert "101 classes" in refusal(save([f"0.5,k{i}" for i in range(101)] * 2), label="c2")
    words = save([f"w{i},{'ab'[i % 2]}" for i in range(1001)] * 2)
    assert "1,001 features" in refusal(words, label="c2")


def test_small_workbook_that_expands():
    workbook = book(s=ROWS)
    workbook["s"]["ZZ90000"].number_format = "0.0"  # formatting alone does no harm
    workbook.save("t.xlsx")
    assert np.array_equal(read("t.xlsx").features, X)
    workbook["s"]["ZZ90000"] = 1
    workbook.save("t.xlsx")
    assert "row 90,000 and column ZZ" in refusal("t.xlsx")
    book(s=ROWS)
    with zipfile.ZipFile("t.xlsx", "a") as archive:
        archive.writestr("xl/worksheets/sheet2.xml", "")
        archive.filelist[-1].file_size = 2**30
    assert "unpacks" in refusal("t.xlsx")


@pytest.mark.parametrize("labels", [Y, ["1", "2", "3"] * 4])
def test_short_header_with_the_label_first(labels):
    data = read(save(["mass,girth", *with_first(labels, [f"{a},{b}" for a, b in X])]))
    assert data.features.to_dict("split")["data"] == X and list(data.features) == ["mass", "girth"]
    assert data.labels.name == "c1" and data.labels.tolist() == labels


@pytest.mark.parametrize("first", ["ns" * 6, "12" * 6, range(500, 900, 13)])
def test_short_header_that_fits_either_way(first):
    assert "one name short" in refusal(save(["a,b,c", *with_first(first)]))


def test_labels_may_be_in_another_file():
    assert "kept in another file" in refusal(save(with_first("01" * 6, CODED)))


def test_matlab_rows_are_limited_as_others_are():
    savemat("t.mat", {"X": np.ones((100_001, 2)), "y": np.arange(100_001) % 2})
    assert "100,000 rows" in refusal("t.mat")


def test_matlab_gaps_and_a_test_file_of_text():
    savemat("t.mat", {"X": [*X, [np.nan, 1], [1, 1]], "y": [*CLASSES - 1, 0, np.nan]})
    data = read("t.mat")
    assert len(data.y) == 13 and data.features["c1"].isna().sum() == 1
    assert any("repeats the training file" in note for note in read("t.mat", test="t.mat").notes)
    data = read("t.mat", test=save(CODED))
    assert data.features[13:].to_numpy().tolist() == X and data.classes == ["0", "1", "2"]


@pytest.mark.parametrize("header", ["class,,", ",,class", "oak,label,ash", "class,"])
@pytest.mark.parametrize("zero", ["0", ""])
def test_one_column_of_a_one_hot_label_is_not_taken_for_the_label(header, zero):
    count = header.count(",") + 1
    codes = [",".join("1" if i % count == k else zero for k in range(count)) for i in range(12)]
    path = save(
        [f"mass,girth,{header}", *(f"{a},{b},{c}" for (a, b), c in zip(X, codes, strict=True))]
    )
    with pytest.raises(LabError, match="one-hot.*--label|Name it") as caught:
        read(path)
    if zero:
        group = re.search(r"--label (\S+)\.", str(caught.value))[1]
        data = read(path, label=group)
        assert (data.features.shape[1], len(data.classes)) == (2, count)


@pytest.mark.parametrize("head", [[], ["a,b"]])
def test_labels_on_another_sheet_are_named_as_the_cause(head):
    book(inputs=[f"{a},{b}" for a, b in X], outputs=[*head, *["1,0", "0,1"] * 6])
    assert "same length" in refusal("t.xlsx")
    for sheet in None, "inputs":
        assert "lab.load(frame)" in refusal("t.xlsx", sheet=sheet)


def test_sheets_of_different_lengths_only_need_choosing():
    book(train=ROWS, test=ROWS[:6])
    assert refusal("t.xlsx").endswith('sheet. Pass --sheet with one of: "train", "test".')


@pytest.mark.parametrize("title", [[], ["Patterns for a network"]])
@pytest.mark.parametrize("sample", ["p{n}\n{a} {b}\n1 0", "{a} {b} {a}\n1 0", "{a} {b}\n1"])
def test_a_sample_on_several_lines_is_named_as_the_cause(title, sample):
    samples = [sample.format(n=n, a=a, b=b) for n, (a, b) in enumerate(X)]
    message = refusal(save([*title, *samples], "t.pat"))
    assert f"take {len(sample.splitlines())} lines" in message
    assert "lab.load(frame)" in message
