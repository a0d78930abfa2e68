"""Chapters from an earlier build, reused only when all that they can depend on is the same."""

import ast
import gzip
import hashlib
import json
import os
import platform
import re
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from bp_lab.checking import exercise
from bp_lab.project import authorship, core, folder
from bp_lab.project.config import BUNDLED, LOOKS, Settings
from bp_lab.report.publish import digest

DIRECTORY = ".bp-lab-cache"
MOST_ENTRIES, MOST_BYTES = 60, 300e6  # the least recently used go first
# An exercise's own cells, and a student's requests for hints.
CHECK = re.compile(rf'lab\.(check|hint)\("\w+"\)|{re.escape(exercise.START)}')
PURE = {"__future__", "collections", "copy", "dataclasses", "functools", "itertools", "math"}
PURE |= {"numpy", "operator", "scipy", "typing"}
READING = {"open", "eval", "exec", "__import__", "fromfile", "genfromtxt", "memmap"}
READING |= {"load", "loadmat", "loadtxt"}


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def is_ours(path: Path, notebook: NotebookNode) -> bool:
    """Whether all its code is as supplied. Other code can read anything, so it always runs."""
    sources = (cell.source for cell in code_cells(notebook) if cell.source.strip())
    return all(CHECK.fullmatch(text) or authorship.knows(path.name, text) for text in sources)


def is_closed(source: bytes) -> bool:
    """Whether a core's results follow from its text: it reads nothing, and imports only sums."""
    nodes = list(ast.walk(ast.parse(source)))
    modules = {n.module or "" for n in nodes if isinstance(n, ast.ImportFrom)}
    modules |= {alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names}
    names = {getattr(n, field, "") for n in nodes for field in ("id", "attr", "name")}
    return {name.partition(".")[0] for name in modules} <= PURE and names.isdisjoint(READING)


def inputs(root: Path, s: Settings) -> list[Path]:
    """The files behind every chapter. One in the lab can stand in for a package."""
    data = [Path(name) for name in (s.data, s.test_data) if name not in ("", *BUNDLED)]
    places = dict.fromkeys([root, folder.notebooks(root)])
    beside = [p for place in places for form in ("*.py", "*/__init__.py") for p in place.glob(form)]
    return [core.path(root), *data, *sorted(beside), root / folder.EXERCISE]


def environment() -> list[str]:
    """Every installed package's version, and the machine, since another may round differently."""
    packages = (path.name for place in sys.path for path in Path(place).glob("*.*-info"))
    return [sys.version, platform.node(), platform.machine(), *sorted(packages)]


class Cache:
    def __init__(self, root: Path, s: Settings, fresh: bool, secret: bool = False) -> None:
        self.directory, self.fresh, self.secret = root / DIRECTORY, fresh or secret, secret
        self.closed = is_closed(folder.pinned(core.path(root)).read_bytes())
        ours = sorted(path for path in folder.PACKAGE.rglob("*.*") if path.suffix != ".pyc")
        results = {name: value for name, value in vars(s).items() if name not in LOOKS}
        files = [*map(folder.pinned, inputs(root, s)), *ours]
        digests = [(path.name, digest(path)) for path in files if path.is_file()]
        self.shared = [results, environment(), digests]

    def file(self, key: Any) -> Path:
        name = hashlib.sha256(json.dumps([self.shared, key]).encode()).hexdigest()
        return self.directory / f"{name}.json.gz"

    def get(self, key: Any) -> Any:
        """None if there is no such entry, or if it is damaged. gzip has a checksum."""
        if not self.fresh:
            with suppress(OSError, EOFError, ValueError, zlib.error):
                os.utime(self.file(key))
                return json.loads(gzip.decompress(self.file(key).read_bytes()))
        return None

    def put(self, key: Any, value: Any) -> None:
        if self.secret:
            return
        with suppress(OSError):  # a full or read-only disk only costs time
            self.directory.mkdir(exist_ok=True)
            (self.directory / ".gitignore").write_text("*\n", "utf-8")
            self.file(key).write_bytes(gzip.compress(json.dumps(value).encode(), 1))
            self.prune()

    def prune(self) -> None:
        entries = sorted(self.directory.glob("*.json.gz"), key=lambda path: -path.stat().st_mtime)
        total = 0
        for count, path in enumerate(entries, 1):
            total += path.stat().st_size
            if count > MOST_ENTRIES or total > MOST_BYTES:
                path.unlink()

    def key(self, path: Path, notebook: NotebookNode) -> Any:
        """None for a chapter that must always run. A tag can decide whether a cell runs."""
        cells = [[cell.source, cell.metadata.get("tags")] for cell in code_cells(notebook)]
        return [path.name, cells] if self.closed and is_ours(path, notebook) else None

    def restore(self, path: Path, notebook: NotebookNode) -> bool:
        """Give the notebook its outputs, if they are known. Its Markdown may have changed."""
        found = (key := self.key(path, notebook)) and self.get(key)
        if found:
            notebook.metadata["language_info"] = found["language_info"]
            for cell, (count, outputs) in zip(code_cells(notebook), found["cells"], strict=True):
                cell.execution_count, cell.outputs = count, nbformat.from_dict(outputs)
        return bool(found)

    def store(self, path: Path, notebook: NotebookNode) -> None:
        if key := self.key(path, notebook):
            results = [[cell.execution_count, cell.outputs] for cell in code_cells(notebook)]
            self.put(key, {"language_info": notebook.metadata.language_info, "cells": results})
