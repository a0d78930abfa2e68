"""Running notebooks, a few at a time. Ours share kernels; a student's each get a new one."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path
from queue import Queue
from tempfile import TemporaryDirectory
from typing import Any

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
from bp_lab.project.usage import Usage
from bp_lab.report.running import asides, outputs, reuse

EARLY = "import gc; gc.disable(); import seaborn, sklearn.datasets; gc.freeze(); gc.enable()"
# These are about the run, not results of it, and a warning names this machine's files.
NOTICE = re.compile(
    r"(?m)^(?:bp-lab: .*|.*:\d+: \w*Warning: (?:.*\n)*?(?:  \S.*|\Z)|.*\bIProgress\b.*)\n?"
)
BAR = re.compile(r"\A.*?\[\d+:\d\d[^]]*\]")  # tqdm's ends with its times, in brackets
PATIENCE = 30  # seconds in one cell, after which it is named
MOST_NOTICES = 100
LONGEST_SOCKET_PATH = 90  # bytes
USAGE = "application/json"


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
                self.pass_on_bar(text)
                return None
            self.pass_on_notices(text)
            msg["content"]["text"] = NOTICE.sub("", text)
            if not msg["content"]["text"].strip():
                return None
        output = super().output(outs, msg, display_id, cell_index)
        if output and self.place != self.path.name and outputs.bound_last(outs):
            self.tell(_("this output is long, so its middle is left out"), once=self.place)
        return output

    def pass_on_bar(self, text: str) -> None:
        """A warning can follow a bar on the same line."""
        drawings = text.replace("\x1b[A", "").split("\r")
        for drawing in drawings:
            self.pass_on_notices(BAR.sub("", drawing, count=1))
        bar = drawings[-1].strip().partition("\n")[0]
        self.status.set_description_str(bar and f"  {self.path.name}: {bar}")

    def pass_on_notices(self, text: str) -> None:
        for notice in NOTICE.findall(text):
            self.tell(notice.strip().removeprefix("bp-lab: "))

    def tell(self, notice: str, once: str = "") -> None:
        if (once or notice) not in self.told and len(self.told) < MOST_NOTICES:
            self.told.add(once or notice)
            tqdm.write(f"  {self.place}: {notice[:2000]}", sys.stderr)


def call(function: str) -> NotebookNode:
    """A cell that calls a function of `kernel`, and leaves no name behind."""
    module = "__import__('bp_lab.report.running.kernel').report.running.kernel"
    return v4.new_code_cell(f"{module}.{function}()")


def with_calls(cells: list[NotebookNode]) -> list[NotebookNode]:
    running = [call("begin")]
    for place, cell in enumerate(cells):
        spare = asides.is_spare(cell, cells[place + 1 :])
        running += [call("pause"), cell, call("resume")] if spare else [cell]
    return [*running, call("end")]


def stop_at_error(cell: NotebookNode, **_details: Any) -> None:
    """A figure that cannot be drawn shows its error, but the kernel calls the cell a success."""
    for output in cell.outputs:
        if output.output_type == "error" and "raises-exception" not in tags(cell):
            raise CellExecutionError.from_cell_and_msg(cell, output)


class Kernels:
    """Kernels that can be started early, so that they are ready when the notebooks are."""

    def __init__(self, root: Path, s: config.Settings, for_report: bool = True) -> None:
        self.root, self.directory = root, folder.notebooks(root)
        self.environment = core.environment(root) | {folder.VARIABLE: str(root)}
        self.environment["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # an older ipykernel would warn
        if for_report:
            self.environment[config.HANDOVER] = s.to_toml()
            # Nobody's start-up files: the zip would not have them.
            self.environment["IPYTHONDIR"] = os.environ.get(folder.STATE, "")
        self.long_sweeps = s.data != "iris" or folder.is_exercise(root)  # its core may not stack
        self.managers: list[KernelManager] = []
        self.idle: Queue[tuple[KernelManager, bool]] = Queue()  # each with whether it is new
        self.changing = threading.Lock()  # held while a kernel is replaced or shut down
        self.running: list[Runner] = []
        self.told: set[str] = set()
        self.threads = ThreadPoolExecutor(1)
        self.sockets = TemporaryDirectory(ignore_cleanup_errors=True)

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
        for number in range(count):
            manager = KernelManager(**options, **self.address(number))
            self.managers.append(manager)
            manager.start_kernel(
                cwd=self.directory, env=self.environment, extra_arguments=arguments
            )
            self.idle.put((manager, True))

    def address(self, number: int) -> dict[str, str]:
        """A socket file where there can be one. A port may be taken before the kernel binds it."""
        path = Path(self.sockets.name, str(number))
        if sys.platform == "win32" or len(bytes(path)) > LONGEST_SOCKET_PATH:
            return {}
        return {"transport": "ipc", "ip": str(path)}

    def close(self) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        with self.changing:
            for manager in self.managers:
                if manager.has_kernel:
                    manager.shutdown_kernel(now=True)
        self.threads.shutdown()
        self.sockets.cleanup()

    def run(
        self, notebooks: dict[Path, NotebookNode], finished: Callable | None = None
    ) -> dict[Path, Usage]:
        """Fill in the notebooks' outputs, or stop at a cell that fails. Gives what each used.

        Ours go first, while no student's code has touched a kernel. Later chapters take longer, so
        starting them first lets the kernels end together.
        """
        order = sorted(notebooks.items(), key=lambda item: reuse.is_ours(*item))[::-1]
        usages = {}
        with tqdm(bar_format="{desc}", leave=False, disable=None) as status:
            tasks = {self.threads.submit(self.run_one, *item, status): item for item in order}
            while tasks:
                for task in wait(tasks, timeout=0.2, return_when=FIRST_COMPLETED).done:
                    path, notebook = tasks.pop(task)
                    seconds, usages[path] = task.result()
                    tqdm.write(f"[{len(usages)}/{len(notebooks)}] {path.stem} ({seconds:.1f} s)")
                    if finished:
                        finished(path, notebook)
                self.name_slow_cells()
        return usages

    def name_slow_cells(self) -> None:
        for runner in list(self.running):
            if runner.place and time.perf_counter() - runner.since > PATIENCE:
                tqdm.write(_("  Still running: {place}").format(place=runner.place))
                runner.since += 4 * PATIENCE

    def run_one(self, path: Path, notebook: NotebookNode, status: tqdm) -> tuple[float, Usage]:
        (manager, new), began = self.idle.get(), time.perf_counter()
        loop = ensure_event_loop(prefer_selector_loop=True)
        runner = Runner(timeout=None, record_timing=False, on_cell_executed=stop_at_error)
        runner.status, runner.path, runner.told = status, path, self.told
        cells, notebook.cells = notebook.cells, with_calls(notebook.cells)
        self.running.append(runner)
        try:
            with self.changing:
                if not (new or reuse.is_ours(path, NotebookNode(cells=cells))):
                    manager.restart_kernel(now=True, newports=True)
            runner.preprocess(notebook, km=manager)
        except CellExecutionError as error:
            detail = outputs.ANSI.sub("", error.traceback).strip()
            # Our own messages say it all; a fault in someone's code needs its traceback.
            shown = "" if error.ename == "LabError" else f"{detail}\n\n"
            said = f"{error.ename}: {error.evalue.strip()}"
            failed = _("{place} failed: {error}").format(place=runner.place, error=said)
            raise LabError(shown + failed) from None
        except DeadKernelError:
            said = _("The kernel died in {place}. It was killed, or ran out of memory.")
            raise LabError(said.format(place=runner.place)) from None
        finally:
            self.running.remove(runner)
            if runner.kc:
                runner.kc.stop_channels()
            loop.close()  # this thread's; left open, it complains at exit
            self.idle.put((manager, False))
        told = next(out.data for out in notebook.cells[-1].outputs if USAGE in out.get("data", ""))
        notebook.cells = cells
        outputs.still(notebook)
        outputs.without_paths(notebook, self.root)
        renumber(notebook)
        return time.perf_counter() - began, Usage(**told[USAGE])


def renumber(notebook: NotebookNode) -> None:
    """Count the cells from 1, as a fresh kernel would."""
    for count, cell in enumerate(reuse.code_cells(notebook), 1):
        cell.execution_count = count
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
