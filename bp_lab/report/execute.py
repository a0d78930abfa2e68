"""Running notebooks, a few at a time, in kernels that are reset between them."""

import os
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path
from queue import Queue
from types import TracebackType
from typing import Any, Self

import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from jupyter_core.utils import ensure_event_loop
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbconvert.preprocessors import ExecutePreprocessor
from nbformat import NotebookNode, v4
from tqdm import tqdm

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.language.editions import tags
from bp_lab.project import chapters, config, core, folder
from bp_lab.report import outputs

EARLY = "import gc; gc.disable(); import seaborn, sklearn.datasets; gc.freeze(); gc.enable()"
BEFORE = "__import__('bp_lab.report.kernel').report.kernel.reset()"
AFTER = "__import__('bp_lab.report.kernel').report.kernel.tell_files()"
# These are about the run, not results of it, and a warning names this machine's files.
NOTICE = re.compile(
    r"(?m)^(?:bp-lab: .*|.*:\d+: \w*Warning: (?:.*\n)*?(?:  \S.*|\Z)|.*\bIProgress\b.*)\n?"
)
PATIENCE = 30  # seconds in one cell, after which it is named


class Runner(ExecutePreprocessor):
    """Passes a notebook's progress bars and warnings to the terminal, and keeps them out of it."""

    status: tqdm
    told: set[str]
    path: Path
    place, since = "", 0.0

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        number = cell.metadata.get("place")
        self.place = chapters.place(self.path, number) if number else self.path.name
        self.since = time.perf_counter()
        return super().preprocess_cell(cell, resources, index)

    def output(self, outs: list, msg: dict, display_id: Any, cell_index: int) -> Any:
        if msg["content"].get("name") == "stderr":
            text = msg["content"]["text"]
            if "\r" in text or "\x1b[A" in text or not text.strip():
                bar = text.split("\r")[-1].strip()
                self.status.set_description_str(bar and f"  {self.path.name}: {bar}")
                return None
            for notice in {found.strip() for found in NOTICE.findall(text)} - self.told:
                self.told.add(notice)
                tqdm.write(f"  {self.place}: {notice.removeprefix('bp-lab: ')}", sys.stderr)
            msg["content"]["text"] = NOTICE.sub("", text)
            if not msg["content"]["text"].strip():
                return None
        return super().output(outs, msg, display_id, cell_index)


def stop_at_error(cell: NotebookNode, **_details: Any) -> None:
    """A figure that cannot be drawn shows its error, but the kernel calls the cell a success."""
    for output in cell.outputs:
        if output.output_type == "error" and "raises-exception" not in tags(cell):
            raise CellExecutionError.from_cell_and_msg(cell, output)


class Kernels:
    """Kernels that can be started early, so that they are ready when the notebooks are."""

    def __init__(self, root: Path, s: config.Settings, for_report: bool = True) -> None:
        self.directory = folder.notebooks(root)
        self.environment = core.environment(root) | {folder.VARIABLE: str(root)}
        self.environment |= {config.HANDOVER: s.to_toml()} if for_report else {}
        self.environment["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # an older ipykernel would warn
        self.long_sweeps = s.data != "iris" or folder.is_exercise(root)  # its core may not stack
        self.managers: list[KernelManager] = []
        self.idle: Queue[KernelManager] = Queue()
        self.running: list[Runner] = []
        self.told: set[str] = set()
        self.threads = ThreadPoolExecutor(1)

    def cores_each(self, count: int) -> int:
        """For a kernel's workers. With long sweeps, one chapter outlasts the rest and needs more.

        Short sweeps only lose by that, and many workers in each kernel would cost memory.
        """
        cores = os.cpu_count() or 1
        return max(cores // count, min(cores, 4) if self.long_sweeps else 1)

    def start(self, count: int) -> None:
        """Start this many kernels, unless some have been started already."""
        if self.managers or not count:
            return
        self.environment.setdefault("LOKY_MAX_CPU_COUNT", str(self.cores_each(count)))
        options: dict[str, Any] = {
            "kernel_spec_manager": KernelSpecManager(kernel_dirs=[]),  # not a user's own "python3"
            # A blocking client would wait for ever on a kernel that has died.
            "client_class": "jupyter_client.asynchronous.AsyncKernelClient",
        }
        if "transport_encryption" in KernelManager.class_trait_names() and zmq.has("curve"):
            options["transport_encryption"] = "auto"
        early = f"--IPKernelApp.exec_lines={EARLY}"
        arguments = ["--HistoryManager.enabled=False", "--IPKernelApp.log_level=ERROR", early]
        ensure_event_loop(prefer_selector_loop=True)  # ZeroMQ cannot use Windows' default loop
        self.threads = ThreadPoolExecutor(count)
        for _kernel in range(count):
            self.managers.append(manager := KernelManager(**options))
            manager.start_kernel(
                cwd=self.directory, env=self.environment, extra_arguments=arguments
            )
            self.idle.put(manager)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: Any, trace: TracebackType | None) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        for manager in self.managers:
            if manager.has_kernel:
                manager.shutdown_kernel(now=True)
        self.threads.shutdown()

    def run(
        self, notebooks: dict[Path, NotebookNode], finished: Callable | None = None
    ) -> set[Path]:
        """Fill in the notebooks' outputs, in this order, or stop at a cell that fails.

        Gives the files in the lab that they read. `finished` gets each notebook with its own.
        """
        opened: set[Path] = set()
        with tqdm(bar_format="{desc}", leave=False, disable=None) as status:
            tasks = {
                self.threads.submit(self.run_one, *item, status): item for item in notebooks.items()
            }
            while tasks:
                for task in wait(tasks, timeout=0.2, return_when=FIRST_COMPLETED).done:
                    (path, notebook), (seconds, read) = tasks.pop(task), task.result()
                    count = f"[{len(notebooks) - len(tasks)}/{len(notebooks)}]"
                    tqdm.write(f"{count} {path.stem} ({seconds:.1f} s)")
                    opened |= read
                    if finished:
                        finished(path, notebook, read)
                self.name_slow_cells()
        return opened

    def name_slow_cells(self) -> None:
        for runner in list(self.running):
            if runner.place and time.perf_counter() - runner.since > PATIENCE:
                tqdm.write(_("  Still running: {place}").format(place=runner.place))
                runner.since += 4 * PATIENCE

    def run_one(self, path: Path, notebook: NotebookNode, status: tqdm) -> tuple[float, set[Path]]:
        manager, began = self.idle.get(), time.perf_counter()
        loop = ensure_event_loop(prefer_selector_loop=True)
        runner = Runner(timeout=None, record_timing=False, on_cell_executed=stop_at_error)
        runner.status, runner.path, runner.told = status, path, self.told
        notebook.cells = [v4.new_code_cell(BEFORE), *notebook.cells, v4.new_code_cell(AFTER)]
        self.running.append(runner)
        try:
            runner.preprocess(notebook, km=manager)
        except CellExecutionError as error:
            detail = outputs.ANSI.sub("", error.traceback).strip()
            # Our own messages say it all; a fault in someone's code needs its traceback.
            shown = "" if error.ename == "LabError" else f"{detail}\n\n"
            failed = _("{place} failed: {error}").format(
                place=runner.place, error=f"{error.ename}: {error.evalue.strip()}"
            )
            raise LabError(shown + failed) from None
        except DeadKernelError:
            raise LabError(
                "The kernel died in {place}. It was killed, or ran out of memory.",
                place=runner.place,
            ) from None
        finally:
            self.running.remove(runner)
            if runner.kc:
                runner.kc.stop_channels()
            loop.close()  # this thread's; left open, it complains at exit
            self.idle.put(manager)
        _before, *notebook.cells, after = notebook.cells
        told = next(out for out in after.outputs if "application/json" in out.get("data", ""))
        opened = set(map(Path, told.data["application/json"]))
        outputs.still(notebook)
        renumber(notebook)
        return time.perf_counter() - began, opened


def renumber(notebook: NotebookNode) -> None:
    """Count the cells from 1, as a fresh kernel would."""
    for count, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), 1):
        cell.execution_count = count
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
