"""Running notebooks, a few at a time, in kernels that are reset between them."""

import os
import re
import sys
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path
from queue import Queue
from types import TracebackType
from typing import Any, Self

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from jupyter_core.utils import ensure_event_loop
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbconvert.preprocessors import ExecutePreprocessor
from nbformat import NotebookNode, v4
from tqdm import tqdm

from bp_lab.errors import LabError
from bp_lab.project import config, core, folder

# Starting a kernel costs seconds of imports. This undoes what one notebook could leave behind for
# the next, the core included, and keeps the imported libraries.
RESET = """
import os, matplotlib.pyplot as plt, matplotlib_inline.backend_inline as inline
os.chdir({directory!r})
plt.close("all")
plt.rcdefaults()
get_ipython().run_line_magic("matplotlib", "inline")
inline.set_matplotlib_formats("png", "svg")
from bp_lab.project import core
from bp_lab.show import theme
core.refresh(always=True)
theme.apply()  # so that Chinese prints in any plot
get_ipython().reset()
"""
ANSI = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Runner(ExecutePreprocessor):
    """Passes a notebook's progress bars and warnings to the terminal, and keeps them out of it."""

    status: tqdm
    name: str
    cell_number = 0

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        self.cell_number = cell.metadata.get("place", 0)
        return super().preprocess_cell(cell, resources, index)

    def output(self, outs: list, msg: dict, display_id: Any, cell_index: int) -> Any:
        if msg["content"].get("name") != "stderr":
            return super().output(outs, msg, display_id, cell_index)
        text = msg["content"]["text"]
        if text.startswith("\r"):
            bar = text.split("\r")[-1].strip()
            self.status.set_description_str(bar and f"  {self.name}: {bar}")
        elif text.strip():
            tqdm.write(f"  {self.name}, cell {self.cell_number}: {text.strip()}", sys.stderr)
        return None


class Kernels:
    """Kernels that start at once, so that they are ready when the notebooks are."""

    def __init__(self, root: Path, s: config.Settings, count: int, for_report: bool = True) -> None:
        self.directory = folder.notebooks(root)
        self.environment = core.environment(root) | {folder.VARIABLE: str(root)}
        # The kernels share the cores, and each sweep's workers keep to their kernel's share.
        self.environment.setdefault(
            "LOKY_MAX_CPU_COUNT", str(max((os.cpu_count() or 1) // count, 1))
        )
        self.environment |= {config.HANDOVER: s.to_toml()} if for_report else {}
        # An empty list of directories keeps a user's own "python3" kernel from being chosen.
        specs = KernelSpecManager(kernel_dirs=[])
        # A blocking client would wait for ever on a kernel that has died.
        client = "jupyter_client.asynchronous.AsyncKernelClient"
        self.managers = [
            KernelManager(
                kernel_spec_manager=specs, client_class=client, transport_encryption="auto"
            )
            for _ in range(count)
        ]
        self.idle: Queue[KernelManager] = Queue()
        self.threads = ThreadPoolExecutor(count)

    def __enter__(self) -> Self:
        early = "--IPKernelApp.exec_lines=import seaborn, sklearn.datasets, sklearn.impute"
        arguments = ["--HistoryManager.enabled=False", early]
        for manager in self.managers:
            manager.start_kernel(
                cwd=self.directory, env=self.environment, extra_arguments=arguments
            )
            self.idle.put(manager)
        return self

    def __exit__(self, kind: type | None, error: Any, trace: TracebackType | None) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        for manager in self.managers:
            if manager.has_kernel:
                manager.shutdown_kernel(now=True)
        self.threads.shutdown()

    def run(self, notebooks: dict[Path, NotebookNode]) -> None:
        """Fill in the notebooks' outputs, or stop at the first cell that fails."""
        with tqdm(bar_format="{desc}", leave=False) as status:
            # Later chapters take longer, so starting them first lets the kernels end together.
            order = reversed(notebooks.items())
            tasks = [self.threads.submit(self.run_one, *item, status) for item in order]
            while tasks:
                done, waiting = wait(tasks, timeout=0.2, return_when=FIRST_EXCEPTION)
                for task in done:
                    status.update()
                    tqdm.write(f"[{status.n}/{len(notebooks)}] {task.result()}")
                tasks = list(waiting)

    def run_one(self, path: Path, notebook: NotebookNode, status: tqdm) -> str:
        manager, began = self.idle.get(), time.perf_counter()
        runner = Runner(timeout=None, record_timing=False, store_widget_state=False)
        runner.status, runner.name = status, path.stem
        notebook.cells.insert(0, v4.new_code_cell(RESET.format(directory=str(self.directory))))
        try:
            runner.preprocess(notebook, km=manager)
        except CellExecutionError as error:
            detail = ANSI.sub("", error.traceback).strip()
            where = f"{path.name}, cell {runner.cell_number}"
            # Our own messages say it all; a fault in someone's code needs its traceback.
            shown = "" if error.ename == "LabError" else f"{detail}\n\n"
            raise LabError(f"{shown}{where} failed: {error.ename}: {error.evalue}") from None
        except DeadKernelError:
            cause = "It was killed, or ran out of memory."
            raise LabError(
                f"The kernel died in {path.name}, cell {runner.cell_number}. {cause}"
            ) from None
        finally:
            if runner.kc:
                runner.kc.stop_channels()
            ensure_event_loop().close()  # this thread's; left open, it complains at exit
            self.idle.put(manager)
        del notebook.cells[0]
        renumber(notebook)
        return f"{path.stem} ({time.perf_counter() - began:.1f} s)"


def renumber(notebook: NotebookNode) -> None:
    """Count the cells from 1, as a fresh kernel would."""
    for count, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), 1):
        cell.execution_count = count
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
