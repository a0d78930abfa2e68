"""The shipped notebooks, edited as a student would, and built."""

import re
import zipfile

import nbformat
import pandas as pd
import pytest
from conftest import bp_lab, pdf_text, squeezed

EDITS = {
    "03": [("runs=s.runs", "runs=7"), (r"folds=min\(5", "folds=min(3")],
    "04": [
        ("rate=s.rates", "rate=[0.9, 0.01, 0.05, 0.5, 0.1, 0.5]"),
        (r"lab.example_rates\(study\)", "[2]"),
    ],
    "05": [
        ('"momentum": momentum}', '"momentum": 0.5},\n"Mine": {"hidden": (5, 4)}'),
        ("rate=s.rates", "rate=[3]"),
    ],
    "06": [("/ 50", "/ 5, 2"), ('"Online": 1', '"Online": 1, "Pairs": 2'), ('"Baseline": {},', "")],
    "07": [
        (r"\[8, 4, 2, 1, 0.5\]", "[3, 6]"),
        (r"\[3, 10, 30, 60, 100\]", "[4]"),
        ('"Static": {},', ""),
    ],
    "08": [(r"decays = \[.*", "decays = [0.01]"), ('"LDA classifier":', '"Another":')],
}
OWN = """print("found", len(study.runs.query("method == 'Momentum'")), len(methods["Momentum"]))"""


@pytest.fixture(scope="module", params=["en", "zh"])
def built(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("edited")
    bp_lab("init", ".", cwd=root)
    (root / "lab.toml").write_text("runs = 2\nepochs = 40", "utf-8")
    code = {}
    for number, edits in EDITS.items():
        path = next(root.glob(f"notebooks/{number}*"))
        notebook = nbformat.read(path, 4)
        for old, new in edits:
            cell = next(
                c for c in notebook.cells if c.cell_type == "code" and re.search(old, c.source)
            )
            cell.source = re.sub(old, new, cell.source)
        if number == "05":
            notebook.cells.append(nbformat.v4.new_code_cell(OWN))
        nbformat.write(notebook, path)
        code[path.name] = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    assert "Warning" not in bp_lab("report", "--quick", "--language", request.param, cwd=root)
    return request.param, root / "exported", code


def test_a_build_runs_the_code_as_it_is_written(built):
    _language, out, code = built
    with zipfile.ZipFile(out / "report.zip") as archive:
        for name, sources in code.items():
            cells = nbformat.reads(archive.read(f"notebooks/{name}").decode("utf-8"), 4).cells
            assert [cell.source for cell in cells if cell.cell_type == "code"] == sources
    assert "found21" in pdf_text(out / "report.pdf")


def test_the_sentences_follow_the_edits(built):
    language, out, _code = built
    text, table = pdf_text(out / "report.pdf"), pd.read_csv(out / "tables/rates.csv")
    assert table.iloc[:, 0].tolist() == [0.01, 0.05, 0.1, 0.5, 0.9]
    expected = {
        "en": ["Over 7 independent runs", "3-fold cross-validation", "momentum of 0.5"],
        "zh": ["7 次独立实验", "3 折交叉验证", "（α = 0.5）"],
    }
    assert [part for part in expected[language] if squeezed(part) not in text] == []
    assert "10independentruns" not in text and "10次独立实验" not in text
    assert f"{table.iloc[:, 1].min():.2f}%" in text
    methods = (out / "tables/adaptive.csv").read_text("utf-8")
    assert {"en": "Plain descent", "zh": "标准梯度下降"}[language] in methods
