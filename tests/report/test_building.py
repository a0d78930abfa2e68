"""A student's own cells, and builds that go wrong."""

import compileall
import errno
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import docx
import nbformat
import psutil
import pytest
from conftest import bp_lab, pdf_text, small_lab, snapshot
from PIL import Image

from bp_lab import Settings, cli
from bp_lab.project import core
from bp_lab.report import publish
from bp_lab.report.running import execute

MARKDOWN = r"""# Mine
Text with $ x^2 $, <b>bold</b>, List<int>, $5 or $6, C:\temp and a list:
- one
- two

\begin{equation} y = \frac{{\rm d} a}{2} \tag{7} \end{equation}

$$ a = {1 \over 2} \\ \rm b $$

Cost $7 and $8. $a<b$ <center>middle

| left | right |
|---|---|
| cellA | cellB |

```
an unclosed fence
"""
PLOT = "import matplotlib.pyplot as plt\nplt.title('Own plot')\nplt.hist([1, 2])"
OTHERS = """import bp_lab as lab
print("old", end="", flush=True)
print("\\r" + "x" * 200 + "END")
display({"rule": len})
lab.BPClassifier(hidden=3)"""
FRAME = "import pandas as pd\nprint('printed')\npd.DataFrame({'a|b': ['- y', '<b>z</b>']})"
SILENCED = "import io, sys\nsys.stdout = io.StringIO()"
LONG = """import pathlib, bp_lab as lab
lab.sweep(lab.load(), runs=300, epochs=200)
pathlib.Path("../started").touch()
lab.sweep(lab.load(), runs=200, epochs=100_000)"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("built")
    small_lab(root, MARKDOWN, PLOT, FRAME, OTHERS, SILENCED)
    bp_lab("report", cwd=root)
    return root


def test_a_students_cells_export_with_no_helper(built):
    text = pdf_text(built / "exported/report.pdf")
    for part in (
        "bold",
        "$5or$6",
        "C:\\temp",
        "•one",
        "(7)",
        "$7and$8.",
        "middle",
        "xEND",
        "'rule':<",
        "BPClassifier(hidden=3)",
        "cellA",
        "printed",
        "a|b",
        "-y",
        "<b>z</b>",
    ):
        assert part in text
    assert not re.search("frac|BarContainer|<b>bold|oldx|nbviewer", text)
    document = docx.Document(built / "exported/report.docx")
    assert len(document.inline_shapes) == 1 and document.tables[-1].cell(1, 1).text == "- y"


@pytest.mark.parametrize(
    ("cell", "settings", "message"),
    [
        ("1 / 0", "", "01_mine.ipynb, cell 2 failed: ZeroDivisionError"),
        ("import os; os._exit(1)", "", "The kernel died in 01_mine.ipynb, cell 2"),
        (
            "import matplotlib.pyplot as plt, bp_lab as"
            " lab\nplt.plot([1])\nplt.show()\nlab.figure('a', 'b')",
            "",
            "in place of plt.show()",
        ),
        (
            "import matplotlib.pyplot as plt\nplt.title(r'$\\nosuch$')",
            "",
            "01_mine.ipynb, cell 2 failed: ValueError",
        ),
        (
            "class Odd:\n  def _repr_html_(self): 1 / 0\nOdd()",
            "",
            "01_mine.ipynb, cell 2 failed: ZeroDivisionError",
        ),
        ("pass", 'data = "absent.csv"', "There is no file"),
    ],
)
def test_a_failure_is_explained_and_leaves_the_last_export(built, cell, settings, message):
    before = snapshot(built / "exported")
    small_lab(built, "# A", cell, settings=settings)
    output = bp_lab("report", cwd=built, status=1)
    assert message in output and output.endswith("is unchanged.\n")
    assert snapshot(built / "exported") == before


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_build_leaves_no_process_and_keeps_a_second_one_out(built, how):
    before, started = snapshot(built / "exported"), built / "started"
    started.unlink(missing_ok=True)
    small_lab(built, LONG)
    build = psutil.Popen(
        [sys.executable, "-m", "bp_lab", "report"],
        cwd=built,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        while not started.exists() and build.poll() is None:
            time.sleep(0.1)
        assert "Another build" in bp_lab("report", cwd=built, status=1)
        family = build.children(recursive=True)
    finally:
        build.send_signal(getattr(signal, how))
    errors = build.communicate(timeout=60)[1]
    alive = psutil.wait_procs(family, timeout=20)[1]
    assert family and [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []
    assert how == "SIGKILL" or b"Interrupted" in errors and b"Traceback" not in errors
    assert snapshot(built / "exported") == before


PLAIN_JUPYTER = [
    """import matplotlib.pyplot as plt, seaborn as sns, bp_lab as lab
lab.setup()
sns.heatmap([[1, 2]], ax=lab.panels())
plt.tight_layout()
lab.figure("heat", "A map.")
sns.set_theme()
plt.semilogy([1, 9])
plt.title("误差曲线丙")
plt.show()
plt.rcParams["font.family"] = "SimHei"
plt.title("误差曲线乙")
plt.tight_layout()""",
    """import ipywidgets, logging, tqdm.auto
ipywidgets.interact(lambda rate=3: print("twice", 2 * rate))
for n in tqdm.auto.tqdm(range(3)): pass
for n in tqdm.tqdm(range(3)): pass
logging.warning("logged")""",
    "import glob, helper\nprint(helper.WORD, [open(name).read() for name in glob.glob('*.csv')])",
    "%matplotlib inline\nimport tools.inner\nname = 'named.bin'",
]


def test_code_that_runs_in_plain_jupyter_and_the_files_that_it_uses(tmp_path):
    small_lab(tmp_path, *PLAIN_JUPYTER, "# Mine\n![](dot.png)")
    files = {"helper.py": "WORD = 'helped'", "used.csv": "1,2", "passwords.txt": "secret"}
    files |= {"tools/__init__.py": "", "tools/inner.py": "", "named.bin": "read from C"}
    (tmp_path / "notebooks/tools").mkdir()
    for name, text in files.items():
        (tmp_path / "notebooks" / name).write_text(text, "utf-8")
    compileall.compile_dir(tmp_path / "notebooks", quiet=1)  # an import then opens no source
    Image.new("RGB", (9, 9)).save(tmp_path / "notebooks/dot.png")
    output = bp_lab("report", cwd=tmp_path)
    used = [f"notebooks/{name}" for name in sorted({*files, "dot.png"} - {"passwords.txt"})]
    assert ", ".join(used) + "\n" in output and len(output.splitlines()) == 4
    text = pdf_text(tmp_path / "exported/report.pdf")
    assert (
        all(part in text for part in ("rate=3", "twice6", "logged", "helped"))
        and "it/s" not in text
    )
    with zipfile.ZipFile(tmp_path / "exported/report.zip") as archive:
        packed = {name for name in archive.namelist() if name.startswith("notebooks/")}
    assert packed == {*used, "notebooks/01_mine.ipynb"}


def test_a_duplicated_notebook_is_named_at_once(tmp_path):
    bp_lab("init", ".", cwd=tmp_path)
    shutil.copy("notebooks/04_learning_rate.ipynb", "notebooks/04_learning_rate-Copy1.ipynb")
    assert bp_lab("report", cwd=tmp_path, status=1).startswith("04_learning_rate-Copy1.ipynb has")


def test_a_cell_that_runs_long_is_named(tmp_path, monkeypatch, capsys):
    small_lab(tmp_path, "# A", "import time\ntime.sleep(1)")
    monkeypatch.setattr(execute, "PATIENCE", 0.1)
    assert cli.main(["report"]) == 0
    assert "Still running: 01_mine.ipynb, cell 2" in capsys.readouterr().out


def export(out, files):
    with publish.workspace(out) as work:
        for name, text in files.items():
            (work / name).write_text(text, "utf-8")
        return publish.publish(work, list(files), out)


def test_a_rebuild_removes_only_its_own_files_and_keeps_every_edit(tmp_path):
    out = tmp_path / "out"
    export(out, {"report.docx": "1", "stale.csv": "1", "edited.csv": "1"})
    for name in "report.docx", "edited.csv", "notes.txt", "new.csv":
        (out / name).write_text("mine", "utf-8")
    kept = export(out, {"report.docx": "2", "new.csv": "2"})
    assert [path.name for path in kept] == ["new.edited-1.csv", "report.edited-1.docx"]
    (out / "report.docx").write_text("mine again", "utf-8")
    export(out, {"report.docx": "3"})
    files = snapshot(out)
    del files[publish.MANIFEST]
    mine = dict.fromkeys(
        ["edited.csv", "notes.txt", "new.edited-1.csv", "report.edited-1.docx"], b"mine"
    )
    assert files == mine | {"report.docx": b"3", "report.edited-2.docx": b"mine again"}


@pytest.mark.parametrize(
    ("number", "message"), [(errno.EACCES, "report.pdf is locked"), (errno.ENOSPC, "No space left")]
)
def test_a_locked_file_or_a_full_disk_undoes_the_whole_swap(tmp_path, monkeypatch, number, message):
    out, rename = tmp_path / "out", Path.rename
    export(out, {"a.csv": "1", "report.pdf": "1"})
    before = snapshot(out)

    def failing(source, target):
        if source == out / "report.pdf":
            raise OSError(number, "No space left on device", str(source))
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(OSError) as caught:
        export(out, {"a.csv": "2", "b.csv": "2", "report.pdf": "2"})
    assert snapshot(out) == before and message in cli.explain(caught.value)


def test_init_refuses_to_overwrite(tmp_path):
    (tmp_path / "bp_core.py").write_text("mine", "utf-8")
    assert "already exists" in bp_lab("init", ".", cwd=tmp_path, status=1)
    assert snapshot(tmp_path) == {"bp_core.py": b"mine"}


@pytest.mark.parametrize("cores, short, long", [(1, 1, 1), (2, 1, 2), (4, 2, 4), (16, 8, 8)])
def test_kernels_overlap_on_few_cores_if_sweeps_are_long(tmp_path, monkeypatch, cores, short, long):
    def share(**settings):
        return execute.Kernels(tmp_path, Settings(**settings)).cores_each(2)

    monkeypatch.setattr("os.cpu_count", lambda: cores)
    (tmp_path / "bp_core.py").touch()
    assert (share(), share(data="digits")) == (short, long)
    (tmp_path / "EXERCISE.md").touch()
    assert share() == long


def test_a_package_in_an_environment_in_the_lab_is_no_helper(tmp_path):
    files = "mine.py", "notebooks/kit/part.py", "fit-env/lib/site-packages/fit/__init__.py"
    assert [core.is_own(str(tmp_path / name)) for name in files] == [True, True, False]


def test_a_warning_beside_a_bar_reaches_the_terminal_and_hints_stay_out(tmp_path):
    loop = "import numpy, tqdm\nfor n in tqdm.tqdm(range(3)): numpy.log(numpy.zeros(1))"
    small_lab(tmp_path, "# A", loop, "import bp_lab as lab\nlab.hint('update')\nlab.check()")
    assert re.search(r"cell 2: \S+ RuntimeWarning: divide by zero", bp_lab("report", cwd=tmp_path))
    assert not re.search("Hint|right:", pdf_text(tmp_path / "exported/report.pdf"))


def test_a_skipped_cell_keeps_no_old_output(tmp_path):
    small_lab(tmp_path, "print('new')")
    path = tmp_path / "notebooks/01_mine.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells[0].outputs = [nbformat.v4.new_output("stream", text="stale")]
    notebook.cells[0].metadata.tags = ["skip-execution"]
    nbformat.write(notebook, path)
    bp_lab("refresh", cwd=tmp_path)
    assert nbformat.read(path, 4).cells[0].outputs == []


@pytest.mark.parametrize(("old", "new"), [("loss", "Loss"), ("Loss", "loss")])
def test_a_key_may_change_its_case_on_a_disk_that_ignores_case(tmp_path, monkeypatch, old, new):
    def on_windows(function):
        def call(*paths, **named):
            folded = [str(p).replace("Loss", "loss") if isinstance(p, Path) else p for p in paths]
            return function(*folded, **named)

        return call

    for name in "stat", "rename":
        monkeypatch.setattr(os, name, on_windows(getattr(os, name)))
    monkeypatch.setattr(io, "open", on_windows(io.open))
    for key in old, new:
        with publish.workspace(tmp_path / "out") as work:
            (work / f"{key}.png").write_text(key, "utf-8")
            assert publish.publish(work, [f"{key}.png"], tmp_path / "out") == []
    assert [path.read_text("utf-8") for path in tmp_path.glob("out/*.png")] == [new]
