"""Replacing the last export: all of it or none, and never at the cost of someone's own file."""

import hashlib
import itertools
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from bp_lab.errors import LabError

MANIFEST = ".written.json"  # the hash of each file as we wrote it


@contextmanager
def workspace(out: Path) -> Iterator[Path]:
    """An empty folder on the same disk as `out`, which no other build is using."""
    out.mkdir(parents=True, exist_ok=True)
    lock, work = FileLock(out / ".lock"), out / ".building"
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise LabError("Another build is writing to {}. Wait for it to end.", out) from None
    try:
        shutil.rmtree(work, ignore_errors=True)  # left by a build that was killed
        work.mkdir()
        yield work
    finally:
        shutil.rmtree(work, ignore_errors=True)
        lock.release()


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def last_written(out: Path) -> dict[str, str]:
    """With no readable manifest, nothing counts as ours."""
    try:
        return json.loads((out / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def publish(work: Path, names: list[str], out: Path) -> list[Path]:
    """Move the files into `out`. Returns where files that someone had changed are now kept.

    All old files leave before any new one comes, since on Windows loss.png is also Loss.png.
    """
    before = last_written(out)
    now = {name: digest(work / name) for name in sorted(names)}
    (work / MANIFEST).write_text(json.dumps(now, indent=1) + "\n", "utf-8", newline="\n")
    arriving = [*now, MANIFEST]

    leaving: dict[Path, Path] = {}  # where each old file goes
    for name, written in (before | {MANIFEST: ""}).items():
        old = out / name
        is_inside = old.is_file() and out.resolve() in old.resolve().parents
        if is_inside and (name == MANIFEST or digest(old) == written):
            leaving[old] = work / f"old-{len(leaving)}"

    kept = []
    for name in arriving:
        old = out / name
        if not old.exists() or is_among(old, leaving):
            continue
        if old.is_file() and digest(old) == now.get(name):
            leaving[old] = work / f"old-{len(leaving)}"
        else:
            leaving[old] = spare_name(old)
            kept.append(leaving[old])

    move_all([*leaving.items(), *((work / name, out / name) for name in arriving)])
    return kept


def is_among(file: Path, others: Iterable[Path]) -> bool:
    """The disk itself says whether two spellings of a name are one file."""
    spelt_alike = [other for other in others if str(other).casefold() == str(file).casefold()]
    return any(map(file.samefile, spelt_alike))


def spare_name(path: Path) -> Path:
    names = (path.with_suffix(f".edited-{count}{path.suffix}") for count in itertools.count(1))
    return next(name for name in names if not name.exists())


def move_all(moves: list[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(exist_ok=True)
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        raise
