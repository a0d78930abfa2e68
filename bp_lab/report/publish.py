"""Replacing the last export: all of it or none, and never at the cost of someone's own file."""

import hashlib
import itertools
import json
import shutil
from collections.abc import Iterator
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
    """Move the files into `out`. Returns where files that someone had changed are now kept."""
    before, now = last_written(out), {name: digest(work / name) for name in sorted(names)}
    (work / MANIFEST).write_text(json.dumps(now, indent=1) + "\n", "utf-8", newline="\n")
    moves, kept = [], []
    for index, name in enumerate([*sorted(before | now), MANIFEST]):
        target, new = out / name, name in now or name == MANIFEST
        removable = target.is_file() and out.resolve() in target.resolve().parents
        if removable or (new and target.exists()):
            if name == MANIFEST or digest(target) in (before.get(name), now.get(name)):
                moves.append((target, work / f"old-{index}"))
            elif new:
                kept.append(spare_name(target))
                moves.append((target, kept[-1]))
        if new:
            moves.append((work / name, target))
    move_all(moves)
    return kept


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
