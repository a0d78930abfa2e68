"""The bp-lab command. Heavy imports wait until the arguments and the settings have been checked."""

import argparse
import io
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from bp_lab.errors import LabError
from bp_lab.language import _, use
from bp_lab.project import config, core, folder, upgrading
from bp_lab.project.chapters import chosen


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("bp-lab", description="The back-propagation lab and its report.")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Any) -> argparse.ArgumentParser:
        about = action.__doc__
        own = commands.add_parser(
            action.__name__, help=about, description=about, argument_default=argparse.SUPPRESS
        )
        own.set_defaults(action=action)
        return own

    building, starting, reading = command(report), command(init), command(data)
    command(check)
    command(notebooks)
    command(refresh)
    command(upgrade)
    starting.add_argument("directory", type=Path, metavar="DIR")
    starting.add_argument("--exercise", action="store_true", help="with blanks to fill in the core")
    reading.add_argument("data", metavar="FILE")
    building.add_argument("--data", metavar="FILE", help=f"or one of {', '.join(config.BUNDLED)}")
    for own in building, reading:
        own.add_argument("--test-data", metavar="FILE", help="if the data came already split")
        own.add_argument("--label", metavar="COL", action="append", help="the class column")
        own.add_argument("--drop", metavar="COL", action="append", help="a column to leave out")
        own.add_argument("--sheet", metavar="NAME", help="the worksheet, by name or number")
        own.add_argument("--encoding", metavar="NAME", help="such as big5, if text is misread")
    building.add_argument("--seed", type=int, metavar="N", help="gives you runs of your own")
    building.add_argument("--out", type=Path, metavar="DIR", help="default: exported")
    building.add_argument("--quick", action="store_true", help="a draft with few runs and epochs")
    for own in building, starting:
        own.add_argument("--language", choices=["en", "zh"])
    return top


def report(out: Path | None = None, **overrides: Any) -> None:
    """run the notebooks and write the report"""
    root = folder.current()
    upgrading.require_current(root)
    s = config.read(root, **overrides)
    chosen(root, s)
    from bp_lab.report.build import build

    try:
        build(root, s, (out or root / "exported").resolve())
    except BaseException as error:
        error.add_note("The last export, if there is one, is unchanged.")
        raise


def init(directory: Path, language: str = "en", exercise: bool = False) -> None:
    """make a lab folder of your own"""
    from bp_lab.project.starter import create

    create(directory, language, exercise)
    if exercise:
        told = _("Made {folder}. Run bp-lab notebooks there, and begin with notebook 00.")
    else:
        told = _(
            "Made {folder}. Fill in lab.toml there, then run bp-lab notebooks or bp-lab report."
        )
    print(told.format(folder=directory))


def check() -> None:
    """test this folder's bp_core.py, step by step"""
    root = folder.current()
    upgrading.require_current(root, notebooks=False)
    use(config.read(root).language)
    if not (root / core.FILE).is_file():
        core.path(root)  # in a lab, this says that the core is missing
        raise LabError("There is no bp_core.py here. Run bp-lab check in your lab folder.")
    from bp_lab.checking import checker

    for line in checker.lines():
        print(line)


def data(data: str, test_data: str = "", **options: Any) -> None:
    """show how a file is read"""
    from bp_lab.data.loading import load

    found = load(data, test=test_data, **options)
    print(found, *found.notes, sep="\n")
    counts = found.labels.value_counts()[found.classes]
    print(
        "\nClasses:", ", ".join(f"{name} ({count})" for name, count in counts.items()), end="\n\n"
    )
    print(found.features.join(found.labels, rsuffix=" (label)").head().to_string(max_cols=12))


def notebooks() -> None:
    """open the notebooks in JupyterLab"""
    root = folder.current()
    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    start = "--LabApp.default_url=/lab/tree/notebooks"
    own_kernel = "--KernelSpecManager.kernel_dirs=."  # no kernel there: this Python is used
    command = [sys.executable, "-m", "jupyterlab", start, own_kernel, *as_root]
    signal.signal(signal.SIGINT, lambda *_: None)  # JupyterLab answers Ctrl-C itself
    sys.exit(subprocess.call(command, cwd=root, env=core.environment(root)))


def refresh() -> None:
    """rerun the notebooks and store their outputs in them"""
    root = folder.current()
    upgrading.require_current(root)
    s = config.read(root)
    if not folder.is_lab(root):
        raise LabError("This is not a lab folder. Make one with: bp-lab init DIR")
    from bp_lab.report import build

    build.refresh(root, s)


def upgrade() -> None:
    """bring a lab folder of an earlier bp-lab up to date, keeping your work"""
    from bp_lab.project.upgrading import steps

    print(*steps.upgrade(folder.current()), sep="\n\n")


def explain(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    if isinstance(error, PermissionError):
        return f"{error.filename} is locked or read-only. Close any program that has it open."
    if isinstance(error, OSError):
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}."
    return str(error)


def main(arguments: list[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # a Windows pipe may lack a class name's letters
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    options = vars(parser().parse_args(arguments))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options.pop("action")(**options)
    except (LabError, OSError, KeyboardInterrupt) as error:
        print(explain(error), *getattr(error, "__notes__", []), sep="\n", file=sys.stderr)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0
