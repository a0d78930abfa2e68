"""Finding the labs and the loose files in what a course platform gives."""

import io
import os
import posixpath
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.language.decoding import as_saved, decode

MOST_BYTES = 100 * 2**20  # of one file inside a zip
MOST_LEVELS = 5  # of zips inside zips
MOST_LOOSE = 100  # with more odd files than this, a folder counts as one hand-in
ZIPPED_DOCUMENTS = ".docx", ".xlsx", ".pptx", ".odt"  # zips that hold no hand-in
WORK_OF_ITS_OWN = ".zip", ".pdf", ".docx"
MADE_BY_A_LAB = re.compile(r"exported|template|notebooks|bp_lab|before-upgrade|report\.")
LITTER = re.compile(r"(^|/)(\.|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|~\$|site-packages/)")
UTF8_NAMES = 0x800  # a flag of a zip's entry

Moment = tuple[int, ...]  # the year, and so on down to the second


class File(NamedTuple):
    open: Callable[[], IO[bytes]]
    saved: Moment

    def read(self) -> bytes:
        with self.open() as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise LabError("it is larger than 100 MB")
        return content

    def text(self) -> str:
        return as_saved(self.read(), _("the file"))


Files = dict[str, File]  # by path


class Upload(NamedTuple):
    """One lab, or one loose file."""

    path: str  # in what the teacher gave
    saved: Moment
    ending: str  # of the file that holds it; a lab is always kept as a zip
    content: bytes
    fault: str = ""  # why it could not be opened


def uploads_in(top: Path, out: Path) -> Iterator[Upload]:
    """Only one is in memory at a time, and only the zips round it are open."""
    return found_in(on_disk(top, out), above="", level=0)


def legible(name: bytes) -> str:
    """Windows writes a zip's names in GBK, and does not say so."""
    return decode(name, "?", usual=("utf_8", "gb18030", "cp437"))[0]


def on_disk(top: Path, out: Path) -> Files:
    """A link could lead to the teacher's own files, so it is not followed."""
    files = {}
    for path in [top] if top.is_file() else top.rglob("*"):
        if path.is_file() and not path.is_symlink() and out not in path.parents:
            name = path.name if path == top else path.relative_to(top).as_posix()
            saved = time.localtime(path.stat().st_mtime)[:6]
            files[legible(os.fsencode(name))] = File(partial(io.FileIO, path), saved)
    return files


@contextmanager
def unpacked(file: File) -> Iterator[Files]:
    """A zip on the disk may have any size. One inside another is read into memory."""
    with file.open() as opened:
        source = opened if isinstance(opened, io.FileIO) else io.BytesIO(file.read())
        with ZipFile(source) as archive:
            files = {}
            for entry in archive.infolist():
                has_date = entry.date_time[0] > 1980  # ours have none
                saved = entry.date_time if has_date else file.saved
                if not entry.is_dir():
                    files[name_of(entry)] = File(partial(archive.open, entry), saved)
            yield files


def name_of(entry: ZipInfo) -> str:
    name = entry.filename
    has_unicode_field = name != entry.orig_filename.replace(os.sep, "/")
    if not (entry.flag_bits & UTF8_NAMES or has_unicode_field or name.isascii()):
        name = legible(entry.orig_filename.encode("cp437"))
    plain = posixpath.normpath("/" + name.replace("\\", "/"))  # without "./" and "../"
    return plain.lstrip("/")


def inside(files: Files, folder: str) -> Files:
    """`folder` ends with a slash, or is empty."""
    return {
        name.removeprefix(folder): file for name, file in files.items() if name.startswith(folder)
    }


def found_in(files: Files, above: str, level: int) -> Iterator[Upload]:
    loose = {name: files[name] for name in sorted(files) if not LITTER.search(name)}
    for folder in lab_folders(loose):
        within = inside(loose, folder)
        named = quoted_in(within.get("lab.toml"))
        parts = {name: own for name, own in within.items() if is_of_a_lab(name) or name in named}
        if "lab.toml" in parts:  # unless it lay inside another lab
            yield bundled(above + folder, parts)
            loose = {name: loose[name] for name in loose.keys() - {folder + n for n in parts}}

    odd = [name for name in loose if not name.lower().endswith(WORK_OF_ITS_OWN)]
    for folder, count in Counter(map(posixpath.dirname, odd)).items():
        if count > MOST_LOOSE:
            heap = {name: loose.pop(name) for name in odd if posixpath.dirname(name) == folder}
            yield bundled(above + folder, heap)

    for name in sorted(loose):
        yield from opened(above + name, loose[name], level)


def lab_folders(files: Files) -> list[str]:
    """The outermost first."""
    settings = [name for name in files if posixpath.basename(name) == "lab.toml"]
    folders = [name.removesuffix("lab.toml") for name in settings]
    return sorted((place for place in folders if inside(files, f"{place}notebooks/")), key=len)


def quoted_in(settings: File | None) -> list[str]:
    """Among these are the files that the lab uses, such as the school's form."""
    try:
        return re.findall(r"""["'](?:\./)?(.+?)["']""", settings.text()) if settings else []
    except Exception:  # it is named when the lab is read
        return []


def is_of_a_lab(name: str) -> bool:
    """A zip or a document that bp-lab did not put in a lab's folder may be someone else's."""
    is_another_lab = name.endswith("/lab.toml") or "/notebooks/" in name
    if MADE_BY_A_LAB.match(name):
        return True
    return not is_another_lab and not name.lower().endswith(WORK_OF_ITS_OWN)


def bundled(path: str, files: Files) -> Upload:
    """The files as one zip, whose bytes depend on their names and contents alone."""
    path = path.rstrip("/") or "."
    saved = max(file.saved for file in files.values())
    built = files["exported/report.zip"].saved if "exported/report.zip" in files else saved

    bundle, faults, size = io.BytesIO(), [], 0
    with ZipFile(bundle, "w") as archive:
        for name, file in sorted(files.items()):
            try:
                content = file.read() if size <= 3 * MOST_BYTES else b""
            except Exception as fault:  # zip, zlib and the system have no error in common
                faults.append(f"{name}: {cause_of(fault)}")
                continue
            size += len(content)
            year = 1982 if file.saved > built else 1981  # all that is kept of the dates
            archive.writestr(ZipInfo(name, (year, 1, 1, 0, 0, 0)), content)
    return Upload(path, saved, ".zip", bundle.getvalue(), "; ".join(faults[:3]))


def opened(path: str, file: File, level: int) -> Iterator[Upload]:
    ending = PurePosixPath(path).suffix.lower()
    try:
        if ending in (".rar", ".7z"):
            raise LabError("only zips are opened. Unpack it, and mark again")
        if not is_archive(ending, file):
            yield Upload(path, file.saved, ending, file.read())
        elif level == MOST_LEVELS:
            raise LabError("it is nested too deeply")
        else:
            yield from in_archive(path, file, level)
    except Exception as fault:  # zip, zlib and the system have no error in common
        yield Upload(path, file.saved, ending, as_much_as_reads(file), cause_of(fault))


def is_archive(ending: str, file: File) -> bool:
    with file.open() as start:
        return ending == ".zip" or (ending not in ZIPPED_DOCUMENTS and start.read(2) == b"PK")


def in_archive(path: str, file: File, level: int) -> Iterator[Upload]:
    with unpacked(file) as files:
        if all(map(LITTER.search, files)):
            raise LabError("it is empty")
        yield from found_in(files, f"{path}/", level + 1)


def as_much_as_reads(file: File) -> bytes:
    try:
        return file.read()
    except Exception:
        return b""


def cause_of(fault: Exception) -> str:
    return _("it is damaged") if isinstance(fault, BadZipFile) else str(fault)[:200]
