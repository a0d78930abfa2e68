"""The bp-lab command. Heavy imports wait until the arguments and the settings have been checked."""

import argparse
import gc
import io
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bp_lab.errors import LabError
from bp_lab.language import _, use
from bp_lab.project import config, core, folder, releases, signing
from bp_lab.project.chapters import chosen


def parser() -> argparse.ArgumentParser:
    vars(argparse)["_"] = _  # its own words are in the catalogue too
    about = _("The back-propagation lab and its report.")
    top = argparse.ArgumentParser("bp-lab", description=about)
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Any, about: str) -> Any:
        own = commands.add_parser(
            action.__name__, help=about, description=about, argument_default=argparse.SUPPRESS
        )
        own.set_defaults(action=action)
        return own.add_argument

    starting = command(init, _("make a lab folder of your own"))
    command(notebooks, _("open the notebooks in JupyterLab"))
    command(check, _("test this folder's bp_core.py, step by step"))
    building = command(report, _("run the notebooks and write the report"))
    reading = command(data, _("show how a file is read"))
    command(refresh, _("rerun the notebooks and store their outputs in them"))
    marking = command(mark, _("gather a class's hand-ins, and check their results"))
    command(upgrade, _("bring a lab folder of an earlier bp-lab up to date, keeping your work"))
    starting("directory", type=Path, metavar="DIR")
    starting("--exercise", action="store_true", help=_("with blanks to fill in the core"))
    marking("hand_ins", type=Path, metavar="HAND_INS")
    marking("--roster", type=Path, metavar="FILE", help=_("the class's numbers and names"))
    marking("--out", type=Path, metavar="DIR", help=_("default: marks"))
    reading("data", metavar="FILE")
    building("--data", metavar="FILE", help=_("a file; or wine, breast_cancer, digits"))
    for option in building, reading:
        option("--test-data", metavar="FILE", help=_("if the data came already split"))
        option("--label", metavar="COL", action="append", help=_("the class column"))
        option("--drop", metavar="COL", action="append", help=_("a column to leave out"))
        option("--sheet", metavar="NAME", help=_("the worksheet, or a MATLAB file's arrays"))
        option("--encoding", metavar="NAME", help=_("such as big5, if text is misread"))
    building("--seed", type=int, metavar="N", help=_("gives you runs of your own"))
    building("--out", type=Path, metavar="DIR", help=_("default: exported"))
    building("--quick", action="store_true", help=_("a draft with few runs and epochs"))
    building("--full", action="store_true", help=_("every chapter, into exported/full"))
    building("--fresh", action="store_true", help=_("run every chapter, reusing none"))
    building("--solution", action="store_true", help=_("preview with the supplied core"))
    for option in building, starting:
        option("--language", choices=["en", "zh"])
    return top


def report(
    out: Path | None = None,
    fresh: bool = False,
    solution: bool = False,
    full: bool = False,
    **overrides: Any,
) -> None:
    root = folder.current()
    if full:
        out, overrides["chapters"] = out or root / "exported" / "full", ()
    releases.require_current(root)
    s = config.read(root, **overrides)
    chosen(root, s)
    needs_signing = folder.is_exercise(root) and not solution
    if needs_signing and signing.ask_at_keyboard(root, s):
        s = config.read(root, **overrides)
    from bp_lab.report.build import build

    try:
        build(root, s, (out or root / "exported").resolve(), fresh, solution)
    except BaseException as error:
        error.add_note(_("The last export, if there is one, is unchanged."))
        raise
    finally:
        if needs_signing and signing.missing(s):
            print(signing.request(s))


def init(directory: Path, language: str = "en", exercise: bool = False) -> None:
    from bp_lab.starting.starter import create

    create(directory, language, exercise)
    if exercise:
        told = _("Made {folder}. Put your student number in its lab.toml, and follow EXERCISE.md.")
    else:
        told = _("Made {folder}. Fill in lab.toml there, and run bp-lab notebooks.")
    print(told.format(folder=directory))


def check() -> None:
    root = folder.current()
    releases.require_current(root, notebooks=False)
    if not (root / core.FILE).is_file():
        core.path(root)  # in a lab, this says that the core is missing
        raise LabError("There is no bp_core.py here. Run bp-lab check in your lab folder.")
    from bp_lab.checking import checker

    for line in checker.lines():
        print(line)


def data(**options: Any) -> None:
    import pandas as pd

    from bp_lab.data.loading import load_named

    found = load_named(config.read(folder.current(), **options))
    sizes = _("{name}: {rows} rows, {features} features, {classes} classes")
    rows, features = found.features.shape
    print(sizes.format(name=found.name, rows=rows, features=features, classes=len(found.classes)))
    counts = found.labels.value_counts()[found.classes]
    listing = ", ".join(f"{name} ({count})" for name, count in counts.items())
    print(*found.notes, "", _("Classes: {}").format(listing), "", sep="\n")
    print(pd.concat([found.features, found.labels], axis=1).head().to_string(max_cols=12))


def notebooks() -> None:
    root = folder.current()
    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    first = sorted((root / "notebooks").glob("*.ipynb"))[:1]
    start = [f"--LabApp.default_url=/lab/tree/notebooks/{quote(path.name)}" for path in first]
    command = [sys.executable, "-m", "jupyterlab", *start, *as_root]
    environment = core.environment(root) | {"JUPYTER_PREFER_ENV_PATH": "1"}  # this Python's kernel
    signal.signal(signal.SIGINT, lambda *_signal: None)  # JupyterLab answers Ctrl-C itself
    sys.exit(subprocess.call(command, cwd=root, env=environment))


def refresh() -> None:
    root = folder.current()
    releases.require_current(root)
    s = config.read(root)
    if not folder.is_lab(root):
        raise LabError("This is not a lab folder. Make one with: bp-lab init DIR")
    from bp_lab.report import build

    build.refresh(root, s)


def mark(hand_ins: Path, roster: Path | None = None, out: Path = Path("marks")) -> None:
    from bp_lab.marking.mark import mark

    rows, remarks = mark(folder.current(), hand_ins.resolve(strict=True), roster, out.resolve())
    told = _("Wrote marks.xlsx and answers.html in {}. Of {} rows, {} have flags.")
    flagged = sum(bool(row.all_flags) for row in rows)
    print(*remarks, told.format(out, len(rows), flagged), sep="\n")


def upgrade() -> None:
    from bp_lab.starting import upgrading

    print(*upgrading.upgrade(folder.current()), sep="\n")


def explain(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return _("Interrupted.")
    if isinstance(error, PermissionError):
        told = _("{} is locked or read-only. Close any program that has it open.")
        return told.format(error.filename)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}."
    return str(error)


def main(arguments: list[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # a Windows pipe may lack a class name's letters
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    arguments = sys.argv[1:] if arguments is None else arguments
    asked = re.search("--language[ =](en|zh)", " ".join(arguments))
    use(asked[1] if asked else config.language_of(folder.current()))
    gc.set_threshold(50_000)  # the collector would search the new modules hundreds of times
    options = vars(parser().parse_args(arguments))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options.pop("action")(**options)
    except (LabError, OSError, KeyboardInterrupt) as error:
        print(explain(error), *getattr(error, "__notes__", []), sep="\n", file=sys.stderr)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0
