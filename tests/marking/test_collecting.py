"""Zips and folders as platforms and students make them."""

import io
import struct
import sys
import zipfile
import zlib

import pytest
from classes import tiny_lab, zipped

from bp_lab.marking import collecting

LAB = {"lab.toml": "", "notebooks/01.ipynb": ""}


@pytest.fixture
def found(tmp_path):
    def uploads(content):
        (tmp_path / "a.zip").write_bytes(content)
        return list(collecting.uploads_in(tmp_path / "a.zip", tmp_path / "out"))

    return uploads


def paths(uploads):
    return [upload.path for upload in uploads]


def test_a_lab_hides_no_other_hand_in(found):
    own = ["exported/report.pdf", "before-upgrade/lab.toml", "before-upgrade/notebooks/a", "my.csv"]
    own += ["bp_lab/report/assets/reference.docx", "env/lib/site-packages/icon.pdf"]
    others = {"2.zip": zipped(LAB), "3.pdf": "", "4/lab.toml": "", "4/notebooks/a.ipynb": ""}
    uploads = found(zipped(LAB | dict.fromkeys(own, "") | others))
    assert sorted(paths(uploads)) == ["a.zip", "a.zip/2.zip", "a.zip/3.pdf", "a.zip/4"]


def test_a_huge_or_endless_archive_costs_nobody_else(found, monkeypatch):
    monkeypatch.setattr(collecting, "MOST_BYTES", 10_000)
    nested = b"%PDF"
    for _level in range(9):
        nested = zipped({"a.zip": nested})
    files = {"deep.zip": nested, "huge.zip": zipped({"a": bytes(20_000)}), "fine.pdf": b"%PDF"}
    assert [bool(upload.fault) for upload in found(zipped(files))] == [True, False, True]


def test_names_that_start_with_a_dot_and_a_slash(found):
    assert paths(found(zipped({f"./x/{name}": "" for name in LAB}))) == ["a.zip/x"]


def test_names_in_gbk(found):
    assert paths(found(zipped({"一班/王喆.pdf": ""}, "gbk"))) == ["a.zip/一班/王喆.pdf"]


def test_the_unicode_path_field(found):
    class Entry(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode("gbk"), 0

    entry = Entry("王喆.pdf")
    field = struct.pack("<BL", 1, zlib.crc32("王喆.pdf".encode("gbk"))) + "王喆.pdf".encode()
    entry.extra = struct.pack("<HH", 0x7075, len(field)) + field
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(entry, "%PDF")
    assert paths(found(file.getvalue())) == ["a.zip/王喆.pdf"]


def test_thousands_of_loose_files(found):
    heap = {f"data/{n}.txt": "" for n in range(2100)}
    uploads = found(zipped({"x.zip": zipped(LAB | heap), "y.zip": zipped(heap)}))
    assert paths(uploads) == ["a.zip/x.zip", "a.zip/y.zip/data"]
    assert not any(upload.fault for upload in uploads)


@pytest.mark.skipif(sys.platform == "win32", reason="has no such limit")
def test_more_zips_than_may_be_open(tmp_path):
    import resource

    for number in range(300):
        (tmp_path / f"{number}.zip").write_bytes(tiny_lab(number))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        faults = [upload.fault for upload in collecting.uploads_in(tmp_path, tmp_path / "out")]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert faults == [""] * 300


def test_the_schools_form_is_part_of_the_lab(found):
    lab = LAB | {"lab.toml": 'template = "form.docx"', "form.docx": ""}
    assert paths(found(zipped(lab))) == ["a.zip"]
