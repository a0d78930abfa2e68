"""The shipped notebooks, as a student meets them in Jupyter."""

import re
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
from conftest import bp_lab

import bp_lab as lab
from bp_lab.project import folder
from bp_lab.show import summary

PATHS = sorted(folder.shipped("notebooks").glob("*.ipynb"))
CELLS = [
    cell for path in PATHS for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"
]


def test_the_code_is_short_and_in_view():
    lengths = [len(cell.source.splitlines()) for cell in CELLS]
    assert max(lengths) <= 22
    assert not any("jupyter" in cell.metadata for cell in CELLS)


def test_the_notebooks_are_stored_with_their_outputs():
    assert all(cell.execution_count for cell in CELLS), "run: make refresh"


def test_a_kernel_does_not_pay_for_importing_nbformat():
    code = (
        "import sys, bp_lab as lab, bp_lab.report.running.kernel; lab.discuss; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "bp_lab.show.summary" in loaded and "nbformat" not in loaded


def test_every_name_is_documented():
    manual = "".join(page.read_text("utf-8") for page in folder.shipped("docs").glob("*.md"))
    used = {
        name for cell in CELLS for name in re.findall(r"lab\.(?:discuss|draw)\.(\w+)", cell.source)
    }
    assert [name for name in lab.__all__ if f"lab.{name}" not in manual] == []
    assert [name for name in used if f"`{name}(" not in manual] == []


def test_in_jupyter_the_conclusions_come_from_the_saved_notebooks(tmp_path):
    bp_lab("init", ".", cwd=tmp_path)
    (tmp_path / "notebooks" / PATHS[4].name).write_bytes(PATHS[4].read_bytes())
    shown = summary.from_saved("conclusions", tmp_path, lab.Settings(chapters=[4, 5, 9]))
    assert shown.startswith("**The learning rate.**") and shown.endswith(r"saved: 05\_momentum.*")


def function_fitted_to(points):
    """The names that the model notebook's first cells leave, with this table in place of ours."""
    cells = nbformat.read(folder.shipped("notebooks") / "fit_a_function.ipynb", 4).cells
    imports, *code = [cell.source for cell in cells if cell.cell_type == "code"][:4]
    names = {}
    exec(imports, names)
    names |= {"points": pd.DataFrame(points), "x_name": "year", "y_name": "level"}
    exec("\n".join(code).replace("epochs=8000", "epochs=200"), names)
    return names


@pytest.mark.parametrize(("rows", "trained_on"), [(7, 5), (12, 8), (24, 16), (800, 100)])
def test_a_function_is_fitted_to_a_table_of_any_size_and_scale(rows, trained_on):
    years = np.linspace(1990, 2020, rows)
    names = function_fitted_to({"year": years, "level": 1000 * years})
    assert len(names["train"]) == trained_on
    assert names["errors"]["Training points"].min() < 0.1 * names["y_sd"]


def test_an_empty_cell_in_that_table_is_named():
    with pytest.raises(lab.LabError, match="Row 3 has an empty cell"):
        function_fitted_to({"year": range(9), "level": [1, 2, None, *range(6)]})
