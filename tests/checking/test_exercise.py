"""An exercise lab, from its blanks to its report."""

import ast
import json
import re
import zipfile

import fingerprints
import nbformat
import numpy as np
import pytest
from conftest import bp_lab, pdf_text, snapshot, squeezed, word_text
from cores import written
from pypdf import PdfReader
from test_checker import TEXTBOOK

import bp_core as bp
import bp_lab as lab
from bp_lab.checking.steps import STEPS
from bp_lab.project import authorship, config, folder
from bp_lab.starting import starter

SOURCE = folder.shipped("bp_core.py").read_bytes()


def test_the_fingerprints_are_up_to_date():
    assert authorship.supplied() == fingerprints.current(), "run: python tests/fingerprints.py"


def test_only_code_counts_as_a_change():
    noted = SOURCE.replace(b"\n", b"\r\n").replace(b"miss = O - T", b"miss = O - T  # mine")
    assert authorship.changed(noted) == []
    edited = SOURCE.replace(b"O - T\n", b"-(T - O)\n").replace(b"output is None", b"not output")
    assert authorship.changed(edited + b"def mine(): pass") == [
        "squared",
        "Network.__init__",
        "mine",
    ]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_skeleton_is_the_core_with_its_blanks(tmp_path, language):
    bp_lab("init", ".", "--exercise", "--language", language, cwd=tmp_path)
    source = (tmp_path / "bp_core.py").read_text("utf-8")
    assert set(authorship.changed(source.encode())) == set(STEPS)
    assert source.count("raise NotImplementedError") == len(STEPS) and "np.exp(-z)" not in source
    remarks = " ".join(re.findall("#.*", source)) + ast.get_docstring(ast.parse(source))
    assert bool(re.search(r"\b(the|of|and)\b", remarks)) == (language == "en")

    cells = nbformat.read(tmp_path / "notebooks/00_introduction.ipynb", 4).cells
    checks = [cell.source for cell in cells if "lab.check" in cell.source]
    assert checks == [f'lab.check("{name}")' for name in STEPS]
    assert "lab.toml" in cells[0].source and "bp_core" not in cells[1].source
    for step in STEPS.values():
        above = cells[: [cell.id for cell in cells].index(step["after"]) + 1]
        explained = "".join(cell.source for cell in above)
        assert all(f"\\tag{{{n}}}" in explained for n in re.findall(r"\d+", step["equations"]))

    blank = {"en": "sigmoid is still blank", "zh": "sigmoid 还是空的"}[language]
    assert blank in bp_lab("check", cwd=tmp_path, status=1)


def test_a_preview_and_then_an_incomplete_hand_in_that_leaves_it_alone(tmp_path):
    starter.create(tmp_path, "en", blanks=True)
    settings = 'chapters = [0, 2, 9]\nquick = true\nname = "Ada"'
    (tmp_path / "lab.toml").write_text(settings, "utf-8")
    core, out = tmp_path / "bp_core.py", tmp_path / "exported"
    blank = core.read_text("utf-8")
    bp_lab("report", "--solution", cwd=tmp_path)
    pages = [squeezed(page.extract_text()) for page in PdfReader(out / "report.pdf").pages]
    assert all("Previewfortheteacher" in page for page in pages) and (out / "tables").is_dir()
    assert "A[i].T@delta" not in "".join(pages) and not (tmp_path / ".bp-lab-cache").exists()
    with zipfile.ZipFile(out / "report.zip") as archive:
        assert archive.read("bp_core.py").decode() == blank == core.read_text("utf-8")

    before = snapshot(out)
    begun = (
        "def sigmoid(z):\n    return 1 / (1 + np.exp(z))\ndef sigmoid_slope(a): return a - a * a"
    )
    core.write_text(written(begun, blank), "utf-8")
    path = tmp_path / "notebooks/02_baseline_curve.ipynb"
    path.write_text(
        path.read_text("utf-8").replace("Write your answer here.", "Steps.", 1), "utf-8"
    )
    assert "sign of z is flipped" in bp_lab("report", cwd=tmp_path, status=1)
    assert before.items() <= snapshot(out).items()
    pages = [
        squeezed(page.extract_text()) for page in PdfReader(out / "incomplete/report.pdf").pages
    ]
    there = "Ada", "sigmoidwrongsigmoid_sloperightforwardblank", "np.exp(z)", "Answer:Steps."
    assert all("Incomplete" in page for page in pages) and "%" not in "".join(pages)
    assert [part for part in (*there, "Notanswered.") if part not in "".join(pages)] == []
    with zipfile.ZipFile(out / "incomplete/report.zip") as archive:
        assert json.loads(archive.read("check.json"))["sigmoid_slope"] == "right"

    core.write_bytes(SOURCE)
    bp_lab("report", cwd=tmp_path)
    assert not (out / "incomplete/report.pdf").exists()


@pytest.mark.parametrize(
    ("line", "seed"),
    [('student_number = "020231"', 20231), ('seed = 0\nstudent_number = "7"', 0), ("", 0)],
)
def test_the_seed_is_the_student_number_unless_one_is_set(tmp_path, line, seed):
    starter.create(tmp_path, "zh", blanks=True)
    path = tmp_path / "lab.toml"
    path.write_text(re.sub("(?m)^student_number.*", line, path.read_text("utf-8")), "utf-8")
    assert config.read(tmp_path).seed == seed and config.seed_of("B1") != config.seed_of("B2")


def test_hints_come_one_at_a_time(capsys):
    for _ask in range(2):
        lab.hint("backward")
    first, second = capsys.readouterr().out.splitlines()
    assert first.startswith("Hint 1 of 3") and "A[i].T" in second and "A[i].T" not in first


def test_a_lab_without_its_core_never_gets_ours(tmp_path):
    bp_lab("init", ".", "--exercise", cwd=tmp_path)
    (tmp_path / "bp_core.py").write_text("def sigmoid(z:\n", "utf-8")
    assert "line 1: Python cannot read this" in bp_lab("check", cwd=tmp_path, status=1)
    (tmp_path / "bp_core.py").unlink()
    for command in "check", "report":
        assert "has no bp_core.py" in bp_lab(command, cwd=tmp_path, status=1)


def test_a_finished_exercise_with_the_teachers_settings(tmp_path):
    bp_lab("init", ".", "--exercise", cwd=tmp_path)
    (tmp_path / "lab.toml").write_text("chapters = [0, 2, 4, 9]\nruns = 3\nepochs = 100", "utf-8")
    (tmp_path / "bp_core.py").write_text(written(TEXTBOOK) + "\ndef extra(): pass\n", "utf-8")
    assert bp_lab("check", cwd=tmp_path).endswith("The core is right.\n")
    path = tmp_path / "notebooks/04_learning_rate.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells[-3].source += " Mine is ragged."
    shown = nbformat.v4.new_code_cell("listed = 1 + 1", metadata={"tags": ["show-code"]})
    notebook.cells.insert(2, nbformat.v4.new_code_cell("hidden = 2 + 2"))
    notebook.cells.append(shown)
    nbformat.write(notebook, path)
    path = tmp_path / "notebooks/09_conclusions.ipynb"
    notebook = nbformat.read(path, 4)
    place = next(i for i, cell in enumerate(notebook.cells) if "answer" in cell.metadata.tags)
    notebook.cells.insert(place + 1, nbformat.v4.new_markdown_cell("### What I learnt\nMuch."))
    nbformat.write(notebook, path)

    nbformat.write(nbformat.v4.new_notebook(), tmp_path / "notebooks/10_mine.ipynb")
    output = bp_lab("report", cwd=tmp_path)
    assert "Left out by chapters in lab.toml: 10_mine.ipynb\n" in output
    assert re.findall(r"  (\d\d)\S+, cell \d+\n", output) == ["02", "02"]
    text = pdf_text(tmp_path / "exported/report.pdf")
    there = [
        "made with bp-lab",
        "one_epoch and accuracy were handed out blank, and now pass the check",
        "these parts differ from those supplied: extra.",
        "why does each happen?",
        "Mine is ragged.",
        "listed = 1 + 1",
        "Reflections Answer: 5.3.1 What I learnt",
        "the loss fell steadily",
    ]
    assert [part for part in there if squeezed(part) not in text] == []
    assert squeezed("the others? Not answered.") in word_text(tmp_path / "exported/report.docx")
    assert squeezed("their heights. Answer: Mine is ragged.") in word_text(
        tmp_path / "exported/report.docx"
    )
    absent = (
        "Write your",
        "hidden = 2",
        "Your turn",
        "right:",
        "too short",
    )
    assert [part for part in absent if squeezed(part) in text] == []


def test_one_step_worked_on_paper(capsys):
    # h = o = 1/2, so delta_o = (1/2 - 1) / 4 = -1/8 and delta_h = 2 * delta_o / 4 = -1/16.
    net = bp.Network(W1=[[1.0]], b1=[-2.0], W2=[[2.0]], b2=[-1.0])
    worked = lab.one_step(net, x=[2], t=[1], rate=4)
    np.testing.assert_allclose(worked.units, [[0, 0.5, -1 / 16], [0, 0.5, -1 / 8]])
    assert worked.weights.loc["h1", "x1"].tolist() == [1, -1 / 8, 1.5]
    assert worked.weights.loc["o1", "1"].tolist() == [-1, -1 / 8, -0.5]
    assert worked.before == 1 / 8 and "-0.0625" in capsys.readouterr().out
    with pytest.raises(ValueError, match="x must be one sample"):
        lab.one_step(net, x=[1, 2], t=[1])
