"""Calling a student's code, which may be blank, raise, wait for input or never return."""

import ast
import builtins
import io
import linecache
import re
import sys
import tomllib
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from pathlib import Path
from traceback import FrameSummary
from types import ModuleType
from typing import Any

import numpy as np

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.project import authorship, core, folder, watchdog
from bp_lab.project.core import FILE, frames_in_core

ADVICE = tomllib.loads(Path(__file__).with_name("advice.toml").read_text("utf-8"))


class Wrong(LabError):
    """The core is not right. The message says where and why."""


class Blank(Wrong):
    """A function has not been written yet."""


class Raised(Wrong):
    """The core raised an exception. There may be advice on what to write instead."""

    def __init__(self, complaint: str) -> None:
        self.complaint = complaint
        self.advice = [_(text) for form, text in ADVICE.items() if re.search(form, complaint)][:1]
        super().__init__("{}", "\n".join([complaint, *self.advice]))

    def __reduce__(self) -> tuple:
        return Raised, (self.complaint,)


def loaded_core() -> ModuleType:
    """The core as it is saved. Lines of the student's own outside its functions are tried first."""
    if not core.is_as_saved() and runs_own_lines():
        outcome = watchdog.watched(quietly_load)
        if not outcome.finished:
            raise cut_short(outcome)
    return load()


def saved_source() -> bytes:
    return folder.pinned(core.path(core.root())).read_bytes()


def runs_own_lines() -> bool:
    with suppress(SyntaxError):
        return authorship.REST in authorship.changed(saved_source())
    return False


def load() -> ModuleType:
    return attempt(core.current, seconds=watchdog.LOAD_SECONDS)


def quietly_load() -> Iterator[None]:
    with suppress(LabError), redirect_stdout(io.StringIO()):  # the real load will show all that
        load()
    yield


def no_input(*_prompt: object) -> str:
    raise EOFError(_("nobody is there to type an answer. Take input() out."))


def attempt(function: Callable, *arguments: Any, seconds: float = 0) -> Any:
    """The function's result. Whatever goes wrong in the core becomes a message with its line."""
    keyboard = builtins.input, sys.stdin
    builtins.input, sys.stdin = no_input, io.StringIO()
    try:
        with watchdog.time_limit(seconds or watchdog.CALL_SECONDS), np.errstate(all="ignore"):
            return function(*arguments)
    except LabError:
        raise
    except SyntaxError as error:
        said = _("Python cannot read this: {reason}.").format(reason=error.msg)
        raise Raised(at(error.lineno, said, error.text)) from None
    except (Exception, SystemExit) as error:
        raise explanation(error) from None
    finally:
        builtins.input, sys.stdin = keyboard


def at(line: int | None, said: str, text: str | None = None) -> str:
    place = _("bp_core.py, line {line}: {said}").format(line=line, said=said)
    return f"{place}\n    {text.strip()}" if text else place


def explanation(error: BaseException) -> Wrong:
    raised = f"{type(error).__name__}: {error}"
    frames = frames_in_core(error)
    if not frames:  # as when a function has lost one of its parameters
        return Raised(f"{FILE}: {raised}")
    last = frames[-1]
    if len(frames) > 100:  # recursion, which may be stopped on the line with `def`
        last = frames[-2]
    if isinstance(error, NotImplementedError):
        return unfinished(last)
    if isinstance(error, RecursionError | MemoryError):
        return endless(last.name, last.lineno, last.line)
    if last.name == "<module>" and isinstance(error, NameError):
        raised += _(" (is this line's indent missing?)")
    said = _("{name} stops with {error}").format(name=last.name, error=raised)
    return Raised(at(last.lineno, said, last.line))


def endless(function: str, line: int | None, text: str | None) -> Wrong:
    said = _("{name} does not come to an end. Look at the loop around this line.")
    return Wrong(at(line, said.format(name=FILE if function == "<module>" else function), text))


def cut_short(outcome: watchdog.Outcome) -> Wrong:
    """Why a watched process did not finish."""
    if outcome.stuck_at is None:
        return Wrong("Python itself stopped while it ran bp_core.py.")
    line, function = outcome.stuck_at
    lines = saved_source().decode("utf-8-sig", "replace").splitlines()
    return endless(function, line, "".join(lines[line - 1 : line]))


def unfinished(frame: FrameSummary) -> Wrong:
    """The `raise` of a blank was reached, though the student may have written code round it."""
    functions = ast.walk(ast.parse("".join(linecache.getlines(frame.filename))))
    body = [part for f in functions if getattr(f, "name", "") == frame.name for part in ast.walk(f)]
    kind: type[Wrong] = Blank
    said = _("{name} is still blank. Write it in place of this line, and save the file.")
    if any(isinstance(part, ast.Return) for part in body):
        kind, said = Wrong, _("{name} stops at this line before it returns. Delete the line.")
    elif any(isinstance(part, ast.Assign | ast.For | ast.BinOp) for part in body):
        kind, said = Wrong, _("{name} has no return. Return its result in place of this line.")
    return kind(at(frame.lineno, said.format(name=frame.name), frame.line))
