"""Calling a student's code, which may be blank, raise, or never return."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.project.core import FILE, frames_in_core

MOST_LINES = 20_000  # a call on the tiny examples runs a few thousand, even written with loops


class Wrong(LabError):
    """The core is not right. The message says where and why."""


class Raised(Wrong):
    """The core raised an exception."""


class Endless(BaseException):
    """Not an Exception, so that the student's own `except Exception` does not catch it."""


def attempt(function: Callable, *arguments: Any, most_lines: int = MOST_LINES) -> Any:
    """The function's result. Whatever goes wrong in the core becomes a message with its line."""
    lines, tracer = 0, sys.gettrace()

    def count(frame: Any, event: str, _value: Any) -> Callable | None:
        nonlocal lines
        lines += event == "line"
        if lines > most_lines:
            raise Endless
        return count if frame.f_code.co_filename.endswith(FILE) else None

    sys.settrace(count)
    try:
        with np.errstate(all="ignore"):
            return function(*arguments)
    except LabError:
        raise
    except SyntaxError as error:
        said = _("Python cannot read this: {reason}.").format(reason=error.msg)
        raise Wrong(at(error.lineno, said, error.text)) from None
    except (Exception, Endless, SystemExit) as error:
        raise explanation(error) from None
    finally:
        sys.settrace(tracer)


def at(line: int | None, said: str, text: str | None = None) -> str:
    place = _("bp_core.py, line {line}: {said}").format(line=line, said=said)
    return f"{place}\n    {text.strip()}" if text else place


def explanation(error: BaseException) -> Wrong:
    raised = f"{type(error).__name__}: {error}"
    frames = frames_in_core(error)
    if not frames:  # as when a function has lost one of its parameters
        return Wrong("{}: {}", FILE, raised)
    last = frames[-1]
    if len(frames) > 100:  # recursion, which may be stopped on the line with `def`
        last = frames[-2]
    if isinstance(error, NotImplementedError):
        said = _("{name} is still blank. Write it in place of this line, and save the file.")
        return Wrong(at(last.lineno, said.format(name=last.name), last.line))
    if isinstance(error, Endless | RecursionError | MemoryError):
        said = _("{name} does not come to an end. Look at the loop around this line.")
        return Wrong(at(last.lineno, said.format(name=last.name), last.line))
    said = _("{name} stops with {error}").format(name=last.name, error=raised)
    return Raised(at(last.lineno, said, last.line))
