"""Running the teacher's own notebooks with a student's seed, as far as their tables.

It takes over the process: the working folder, the core and IPython. So only a worker does it.
"""

import ast
import json
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from nbformat import NotebookNode

from bp_lab import language
from bp_lab.checking import exercise
from bp_lab.errors import LabError
from bp_lab.language.editions import tags
from bp_lab.marking.handout import Handout, digest_of
from bp_lab.project import authorship, config, core, folder
from bp_lab.project.usage import nodes
from bp_lab.report.running import asides

NOT_COPIED = shutil.ignore_patterns(".*", "exported", "before-upgrade*", "*.zip", "site-packages")
NUDGED = """

exact_forward = forward


def forward(W, b, X, f):
    return exact_forward(W, b, X * {factor}, f)
"""


class Table(NamedTuple):
    csv: str
    html: str


class Request(NamedTuple):
    notebook: str
    seed: int
    language: str
    nudge: float = 0  # by this share the inputs are changed, to see which results are steady


def leading_to_tables(notebook: NotebookNode) -> list[NotebookNode]:
    """The code cells up to the last that makes a table of the report."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    cells = [cell for cell in cells if "skip-execution" not in tags(cell)]
    while cells and ("lab.table(" not in cells[-1].source or asides.TAG in tags(cells[-1])):
        cells.pop()
    return cells


def without_drawing(name: str, cells: list[NotebookNode]) -> list[NotebookNode]:
    """A supplied cell that only draws a figure is left out, unless a later one uses its names."""
    kept: list[NotebookNode] = []
    needed: set[str] = set()
    for cell in reversed(cells):
        names = [node for node in nodes(cell) if isinstance(node, ast.Name)]
        made = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        only_draws = "lab.figure(" in cell.source and "lab.table(" not in cell.source
        if not (only_draws and authorship.knows(name, cell.source) and needed.isdisjoint(made)):
            kept.insert(0, cell)
            needed |= {node.id for node in names if isinstance(node.ctx, ast.Load)}
    return kept


class Rerun:
    def __init__(self, handout: Handout, cache: Path, scratch: Path, aside: set[Path]) -> None:
        """`aside` are folders inside the handout that are not part of it."""
        self.handout, self.cache, self.scratch, self.aside = handout, cache, scratch, aside
        self.cells = {
            name: without_drawing(name, leading_to_tables(notebook))
            for name, notebook in handout.notebooks.items()
        }

    @property
    def root(self) -> Path:
        """Each worker has a copy of its own, since it writes the core, and a cell may write too."""
        return self.scratch / str(os.getpid())

    def tables(self, request: Request) -> dict[str, Table]:
        """By key. Students who share a seed share the work."""
        file = self.cache / f"tables-{digest_of([self.handout.digest, request])}.json"
        with suppress(OSError, ValueError):
            return {key: Table(*table) for key, table in json.loads(file.read_bytes()).items()}

        teachers_language = language.current
        try:
            tables = self.run(request) if self.cells[request.notebook] else {}
        finally:
            language.use(teachers_language)
        file.write_text(json.dumps(tables), "utf-8")
        return tables

    def run(self, request: Request) -> dict[str, Table]:
        from IPython.utils.capture import capture_output

        shell = self.shell
        nudging = NUDGED.format(factor=1 + request.nudge) if request.nudge else ""
        (self.root / core.FILE).write_text(self.solved_core + nudging, "utf-8")
        core.refresh(always=True)
        s = replace(self.handout.s, seed=request.seed, language=request.language)
        os.environ[config.HANDOVER] = s.to_toml()

        shell.reset()
        tables = {}
        for cell in self.cells[request.notebook]:
            with capture_output() as captured:
                outcome = shell.run_cell(cell.source, store_history=True)
            if not outcome.success and "raises-exception" not in tags(cell):
                fault = outcome.error_before_exec or outcome.error_in_exec
                raise HandoutFails(request.notebook, f"{type(fault).__name__}: {fault}")
            for output in captured.outputs if asides.TAG not in tags(cell) else []:
                about = output.metadata.get("bp_lab", {})
                if about.get("kind") == "table":
                    tables[about["key"]] = Table(about["csv"], output.data["text/html"])
        shell.run_cell("import matplotlib.pyplot; matplotlib.pyplot.close('all')", silent=True)
        return tables

    @cached_property
    def solved_core(self) -> str:
        return exercise.solved(core.path(self.handout.root).read_text("utf-8-sig", "replace"))

    @cached_property
    def shell(self) -> Any:
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        def ignored(parent: str, names: list[str]) -> set[str]:
            not_ours = {name for name in names if Path(parent, name).resolve() in self.aside}
            return NOT_COPIED(parent, names) | not_ours

        shutil.copytree(self.handout.root, self.root, ignore=ignored, dirs_exist_ok=True)
        os.chdir(self.root / "notebooks")
        os.environ |= {folder.VARIABLE: str(self.root), "IPYTHONDIR": str(self.root / ".ipython")}
        os.environ |= {"LOKY_MAX_CPU_COUNT": "1", "MPLBACKEND": "agg"}

        shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
        shell.enable_gui = lambda gui=None: None  # type: ignore[method-assign]  # for %matplotlib
        return shell


class HandoutFails(LabError):
    def __init__(self, notebook: str, error: str) -> None:
        super().__init__("the handout's {} fails with this seed: {}", notebook, error[:200])
