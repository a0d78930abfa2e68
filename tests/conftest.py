import multiprocessing
import os
import shutil
import sys
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import docx
import nbformat
import numpy as np
import pytest
from pypdf import PdfReader

import bp_lab as lab
from bp_lab import cli, language
from bp_lab.experiments import planning, running
from bp_lab.project import core, folder
from bp_lab.report.document.assembly import assemble
from bp_lab.report.formats.exporters import WRITERS

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
needs_browser = pytest.mark.skipif(not BROWSER, reason="needs Chromium or Chrome on the PATH")
os.environ["PYTHONIOENCODING"] = "utf-8"  # of the commands that the tests read
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of them compiles bp_lab again
# Forking a process that has made the slow imports saves each command some seconds.
PROCESSES = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
PROCESSES.set_forkserver_preload(["conftest", "bp_lab.report.build", "bp_lab.data.loading"])
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """Tests run in an empty folder, so that edits to the checkout's lab.toml do not reach them."""
    monkeypatch.chdir(tmp_path)
    language.use("en")


@pytest.fixture(scope="session")
def iris():
    return lab.load("iris")


@pytest.fixture(scope="session")
def training(iris):
    split = lab.split(iris, defaults=lab.Settings(), dtype="float64")
    return split.X_train, np.eye(3)[split.y_train]


def command(arguments, cwd, environment, log):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.path += environment.get("PYTHONPATH", "").split(os.pathsep)
    with Path(log).open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    sys.exit(cli.main(arguments))


def bp_lab(*arguments, cwd, status=0):
    """Run the command in a process of its own, and give all that it printed."""
    with tempfile.TemporaryDirectory() as name:
        given = list(map(str, arguments)), cwd, dict(os.environ), (log := Path(name, "log"))
        process = PROCESSES.Process(target=command, args=given)
        process.start()
        process.join(400)
        output = log.read_text("utf-8")
    assert process.exitcode == status, output
    return output


@cache
def released(number, language, *options):
    """The files of a lab folder as that release's init made them, by name."""
    folder = "-".join([str(number), language, *(option.strip("-") for option in options)])
    with zipfile.ZipFile(Path(__file__).with_name("released.zip")) as archive:
        names = [name for name in archive.namelist() if name.startswith(f"{folder}/")]
        names = [name for name in names if not name.endswith("/")]
        return {name.partition("/")[2]: archive.read(name).decode("utf-8") for name in names}


def pdf_text(path):
    """The text without its spaces and line-end hyphens, which depend on the typesetting."""
    return squeezed("".join(page.extract_text() for page in PdfReader(path).pages))


def squeezed(text):
    return "".join(text.replace("\xad", "").split())


def small_lab(root, *cells, settings=""):
    """A lab folder with one notebook. A cell that starts with "# " is Markdown."""
    make = {True: nbformat.v4.new_markdown_cell, False: nbformat.v4.new_code_cell}
    cells = [make[cell.startswith("# ")](cell) for cell in cells]
    (root / "notebooks").mkdir(parents=True, exist_ok=True)
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata=KERNEL), root / "notebooks" / "01_mine.ipynb"
    )
    (root / "lab.toml").write_text(settings, "utf-8")
    if not (root / "bp_core.py").exists():
        shutil.copy(folder.shipped("bp_core.py"), root)


def snapshot(root):
    files = (path for path in root.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def word_text(path):
    return squeezed(
        "".join(docx.Document(path).element.body.xpath(".//w:t/text() | .//m:t/text()"))
    )


def exported(root, *cells):
    """Write these cells in all formats, without running them. Gives what the student is told."""
    cells = [nbformat.v4.new_markdown_cell(c) if isinstance(c, str) else c for c in cells]
    document = assemble(
        {root / "mine.ipynb": nbformat.v4.new_notebook(cells=cells)}, lab.Settings(), None
    )
    document.write_files(root)
    for write in WRITERS.values():
        write(document, root)
    return list(dict.fromkeys(document.materials.notes))


def launch(playwright):
    quiet = ["--disable-background-networking", "--disable-component-update"]
    return playwright.chromium.launch(executable_path=BROWSER, args=quiet)


@pytest.fixture
def core_from(monkeypatch):
    """Makes the core this source, as a saved edit would."""
    bp = core.loaded()

    def use(source):
        Path("bp_core.py").write_text(source, "utf-8")
        monkeypatch.setattr(bp, "__file__", str(Path("bp_core.py").resolve()))
        core.refresh(always=True)

    monkeypatch.setattr(sys, "path", list(sys.path))
    yield use
    monkeypatch.undo()
    core.refresh(always=True)


@pytest.fixture(params=[1, 2], ids=["here", "in workers"])
def cores(request, monkeypatch):
    monkeypatch.setattr(running, "WORTH_WORKERS", 0)
    monkeypatch.setattr(planning, "STACK_VALUES", 6000)
    monkeypatch.setattr(planning, "cores", lambda: request.param)
