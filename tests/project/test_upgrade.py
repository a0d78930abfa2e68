"""Lab folders as each release made them, with a student's work in them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from conftest import bp_lab, pdf_text, released, snapshot, squeezed
from cores import written
from nbformat.v4 import new_code_cell, new_markdown_cell

import bp_lab as lab
from bp_lab.project import config, folder
from bp_lab.report.document import cover
from bp_lab.starting import starter
from bp_lab.starting.upgrading import upgrade

EDITIONS = [(1, "en"), (1, "zh"), (2, "en"), (2, "zh")]
EDITIONS += [(2, "en", "--exercise"), (2, "zh", "--exercise")]
EDITIONS += [(3, "en"), (3, "zh"), (3, "en", "--exercise"), (3, "zh", "--exercise")]


def unpacked(root, *edition):
    (root / "notebooks").mkdir(parents=True)
    for name, text in released(*edition).items():
        (root / name).write_text(text, "utf-8")
    return root


def change(path, *pairs):
    text = path.read_text("utf-8")
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    path.write_text(text, "utf-8")


def cells(root, name):
    return nbformat.read(next(root.glob(f"notebooks/{name}*")), 4).cells


def edit(root, cell, source=str, then=(), tags=()):
    path = next(root.glob(f"notebooks/{cell[:2]}*"))
    notebook = nbformat.read(path, 4)
    place = [c.id for c in notebook.cells].index(cell)
    notebook.cells[place].source = source(notebook.cells[place].source)
    notebook.cells[place].metadata.tags += tags
    notebook.cells[place + 1 : place + 1] = then
    nbformat.write(notebook, path)


def write_words(root):
    edit(root, "04-01", lambda s: s.replace(s.split("\n\n")[1], "My own opening."))
    edit(root, "03-01", lambda s: s + "\n\nMy remark.", then=[new_markdown_cell("My note.")])
    edit(root, "09-06", lambda s: s + "\n\nI learnt much.")
    edit(root, "04-05", tags=["show-code"])
    settings = ('\nname = ""', '\nname = "王喆"'), ("quick = false", "quick = true")
    change(root / "lab.toml", *settings)


WORDS = "王喆", "My own opening.", "My remark.", "My note.", "I learnt much.", 'columns = {"train'


def worked_in_format_1(root, language):
    write_words(unpacked(root, 1, language))
    change(root / "lab.toml", ("chapters = []", "chapters = [3, 4, 9]"))
    change(root / "bp_core.py", ("1.04 * epoch", "1.1 * epoch"))
    with (root / "bp_core.py").open("a", encoding="utf-8") as file:
        file.write("\n\ndef hidden_of(net, X):\n    return forward(net, X).H\n")
    own = [
        "study = lab.sweep(data, rate=[1, 2, 3])\nprint('own runs', len(study.runs))",
        "%%time\nprint(good)",
        "print(history.loss.min())",
    ]
    edit(root, "04-02", lambda s: s + "\n#我的注释", then=map(new_code_cell, own))
    edit(root, "07-05", lambda s: s + "\nruns = 77")
    shutil.copy(root / "notebooks/04_learning_rate.ipynb", root / "notebooks/10_hidden.ipynb")
    return root


@pytest.mark.parametrize("edition", EDITIONS, ids=str)
def test_an_untouched_folder_becomes_a_new_one(tmp_path, edition):
    root = unpacked(tmp_path, *edition)
    if edition == (2, "en"):
        assert "Every function in bp_core.py was supplied" in cover.credit(root)
    assert len(upgrade(root)) == 1
    fresh = starter.files(edition[1], len(edition) == 3)
    different = {name for name, text in fresh.items() if (root / name).read_text("utf-8") != text}
    assert different <= {"lab.toml", "Makefile"}
    assert (root / "lab.toml").read_text("utf-8")[:10] == "format = 2"
    before = snapshot(root)
    assert len(upgrade(root)) == 1 and snapshot(root) == before


def test_format_1_loses_nothing_and_names_each_place(tmp_path):
    root = worked_in_format_1(tmp_path / "lab", "en")
    before = snapshot(root)
    assert "bp-lab upgrade" in bp_lab("report", cwd=root, status=1) and snapshot(root) == before

    told = bp_lab("upgrade", cwd=root)
    places = ["04_learning_rate.ipynb: cell 2: your changes", "07_parameter_studies.ipynb: cell"]
    places += ["changed: adaptive, hidden_of.", "10_hidden.ipynb: cell 12: COLOURS"]
    assert [place for place in places if place not in told] == [] and told.count("skips it") == 2
    after, kept = snapshot(root), snapshot(root / "before-upgrade")
    assert all(kept.get(name, after[name]) == text for name, text in before.items())
    assert after["notebooks/10_hidden.ipynb"] == before["notebooks/10_hidden.ipynb"]
    assert after["old_bp_core.py"] == before["bp_core.py"] and b"hidden_of" in after["bp_core.py"]
    assert "#我的注释" in cells(root, "old-04")[1].source
    assert b"= 77" not in after["notebooks/07_parameter_studies.ipynb"]

    bp_lab("report", cwd=root)
    text = pdf_text(root / "exported/report.pdf")
    assert [part for part in (*WORDS, "own runs 9") if squeezed(part) not in text] == []
    assert len(pd.read_csv(root / "exported/tables/rates.csv")) > 3


def test_a_finished_exercise_of_format_2_opens_whole_in_chinese(tmp_path):
    root = unpacked(tmp_path, 2, "zh", "--exercise")
    write_words(root)
    change(root / "lab.toml", ("chapters = []", "chapters = [0, 2, 3, 4, 9, 10]"))
    solved = released(2, "zh")["bp_core.py"].replace("A[i] @ delta.mT", "A[i] @ delta.T")
    (root / "bp_core.py").write_text(solved, "utf-8")
    edit(root, "04-03", lambda s: re.sub(r"\[0.001.*", "[0.07, 0.7]", s))
    edit(root, "02-a1", lambda s: "我的回答。")
    own = nbformat.v4.new_notebook(cells=[new_code_cell("import bp_core\nprint(bp_core.Task)")])
    nbformat.write(own, root / "notebooks/10_mine.ipynb")
    before = snapshot(root)
    upgrade(root)
    after = snapshot(root)
    same = {name.removeprefix("notebooks/")[:2] for name in before if after[name] == before[name]}
    assert {"bp", "00", "04", "10"} <= same and "02" not in same
    assert len(upgrade(root)) == 1 and snapshot(root) == after

    bp_lab("report", cwd=root)
    text = pdf_text(root / "exported/report.pdf")
    assert [part for part in (*WORDS, "我的回答。", "Task") if squeezed(part) not in text] == []
    assert "random_layer" not in text
    assert pd.read_csv(root / "exported/tables/rates.csv")["学习率"].tolist() == [0.07, 0.7]
    page = (
        (root / "exported/report.html").read_text("utf-8").split("<main>")[1].split("参考文献")[0]
    )
    shown = re.sub(r"(?s)<pre.*?</pre>|<style.*?</style>|<[^>]*>", " ", page)
    assert not re.search(r"\b(the|of|and|rate|error|epoch|train_error)\b", shown, re.IGNORECASE)


def test_a_half_done_exercise_is_kept_and_checked_as_a_whole(tmp_path):
    root = unpacked(tmp_path, 2, "en", "--exercise")
    source = (root / "bp_core.py").read_text("utf-8")
    source = source.replace("raise NotImplementedError", "return 1 / (1 + np.exp(-z))", 1)
    (root / "bp_core.py").write_text(source, "utf-8")
    upgrade(root)
    assert (root / "bp_core.py").read_text("utf-8") == source
    assert "forward is still blank" in bp_lab("check", cwd=root, status=1)


def test_an_untouched_core_stays_if_the_students_code_needs_it(tmp_path):
    root = unpacked(tmp_path, 2, "en")
    edit(root, "02-02", then=[new_code_cell("import bp_core as bp\nbp.with_ones(split.X_train)")])
    upgrade(root)
    assert "def with_ones" in (root / "bp_core.py").read_text("utf-8")


@pytest.mark.parametrize("done", [0, 1, 2, 7, 14])
def test_an_interrupted_upgrade_can_be_run_again(tmp_path, monkeypatch, done):
    whole = worked_in_format_1(tmp_path / "whole", "zh")
    cut = Path(shutil.copytree(whole, tmp_path / "cut"))
    before, told, replace, written = snapshot(cut), upgrade(whole), folder.replace, []

    def failing(path, text):
        if len(written) == done:
            raise KeyboardInterrupt
        written.append(replace(path, text))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(folder, "replace", failing)
        upgrade(cut)
    assert upgrade(cut)[1:] == told[1:]
    assert snapshot(cut / "before-upgrade")["bp_core.py"] == before["bp_core.py"]

    def contents(root):
        return {name: text for name, text in snapshot(root).items() if name[:6] != "before"}

    assert contents(cut) == contents(whole)


def test_a_new_notebook_with_a_cell_from_an_old_one_is_not_taken_for_it(tmp_path):
    starter.create(tmp_path, "en")
    old = nbformat.reads(released(1, "en")["notebooks/03_ten_runs.ipynb"], 4).cells
    edit(tmp_path, "03-08", lambda s: old[1].source)
    assert upgrade(tmp_path) == ["This lab folder is up to date."]


def test_python_in_an_old_folder_says_to_upgrade(tmp_path):
    code = "import bp_lab as lab; lab.sweep(lab.load('iris'))"
    root = unpacked(tmp_path, 1, "en")
    done = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True)
    assert "run: bp-lab upgrade" in done.stderr


def test_a_folder_of_a_later_format_is_refused():
    Path("lab.toml").write_text("format = 3\nnew_key = 1", "utf-8")
    with pytest.raises(ValueError, match="a later bp-lab"):
        lab.settings()


def test_a_helper_that_needs_the_old_core_keeps_it(tmp_path):
    root = unpacked(tmp_path, 2, "en")
    (root / "notebooks/helper.py").write_text("from bp_core import with_ones", "utf-8")
    upgrade(root)
    assert "def with_ones" in (root / "bp_core.py").read_text("utf-8")


def test_each_file_that_uses_a_replaced_core_is_named(tmp_path):
    root = unpacked(tmp_path, 2, "en")
    code = "import bp_core as bp\nbp.Network.random(4, 3, 3, seed=[0, 1, 2])"
    nbformat.write(
        nbformat.v4.new_notebook(cells=[new_code_cell(code)]), root / "notebooks/10.ipynb"
    )
    (root / "helper.py").write_text(code, "utf-8")
    (root / "other.py").write_text("print(1)", "utf-8")
    assert [line.partition(":")[0] for line in upgrade(root)[2:]] == ["10.ipynb", "helper.py"]


def test_a_notebooks_metadata_is_kept(tmp_path):
    root = unpacked(tmp_path, 2, "en")
    path = root / "notebooks/03_ten_runs.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.metadata.authors = [{"name": "王喆"}]
    notebook.cells[1].metadata.jupyter = {"source_hidden": True}
    nbformat.write(notebook, path)
    upgrade(root)
    notebook = nbformat.read(path, 4)
    assert notebook.metadata.authors == [{"name": "王喆"}]
    assert notebook.cells[1].metadata.jupyter == {"source_hidden": True}


def exercise_of_release_3(root, code):
    unpacked(root, 3, "zh", "--exercise")
    source = written(code, (root / "bp_core.py").read_text("utf-8"))
    (root / "bp_core.py").write_text(source, "utf-8")
    change(root / "lab.toml", ('student_number = ""', 'student_number = "2027"'))
    return source


def test_a_half_done_exercise_of_release_3_is_checked_function_by_function(tmp_path):
    mine = "def sigmoid(z: Any):\n    # 我写的\n    return half(2) / (1 + np.exp(-z))"
    exercise_of_release_3(tmp_path, f"{mine}\ndef half(x): return x / 2")
    for _before_and_after in range(2):
        told = bp_lab("check", cwd=tmp_path, status=1).splitlines()
        assert told[:2] == ["正确：sigmoid", "未填写：sigmoid_slope"]
        assert config.read(tmp_path).seed == 2027
        upgrade(tmp_path)
    source = (tmp_path / "bp_core.py").read_text("utf-8")
    assert mine in source and "def function_for" in source


@pytest.mark.parametrize(
    "edit", ["# my remark", "K = 2", "def prepared(): pass", "def mine(): return measure"]
)
def test_a_core_of_release_3_stays_if_moving_its_functions_could_lose_anything(tmp_path, edit):
    source = exercise_of_release_3(tmp_path, "") + f"\n{edit}\n"
    (tmp_path / "bp_core.py").write_text(source, "utf-8")
    upgrade(tmp_path)
    assert (tmp_path / "bp_core.py").read_text("utf-8") == source


def test_a_finished_exercise_of_release_3_builds_as_it_is_and_on_stacks(tmp_path):
    exercise_of_release_3(tmp_path, "")
    (tmp_path / "bp_core.py").write_text(released(3, "zh")["bp_core.py"], "utf-8")
    write_words(tmp_path)
    change(tmp_path / "lab.toml", ("chapters = []", "chapters = [0, 2, 3, 4, 9]"))
    assert "逐个训练" not in bp_lab("report", cwd=tmp_path)
    text = pdf_text(tmp_path / "exported/report.pdf")
    assert [part for part in WORDS if squeezed(part) not in text] == []
