"""The examples in the READMEs and the manual."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from conftest import bp_lab

import bp_lab as lab
from bp_lab.project import config

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, kind):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8"))
    return [text for language, text in found if language == kind]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_examples_run(page):
    Path("example.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    done = subprocess.run([sys.executable, "example.py"], capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr


def test_the_commands_run(tmp_path, iris):
    table = iris.features.assign(kind=iris.labels)
    table.to_csv("trees.csv", index=False)
    for name, rows in {"trainData.txt": table[::2], "testData.txt": table[1::2]}.items():
        rows.to_csv(name, sep="\t", header=False, index=False)
    Path("lab.toml").write_text("chapters = [1]", "utf-8")
    lines = {line for page in PAGES for text in blocks(page, "sh") for line in text.splitlines()}
    commands = [shlex.split(line, comments=True) for line in sorted(lines)]
    ours = [words[1:] for words in commands if words[0] == "bp-lab"]
    shutil.copy(ROOT / "bp_core.py", tmp_path)
    for words in ours:
        shutil.rmtree("my-lab", ignore_errors=True)
        assert words == ["notebooks"] or bp_lab(*words, cwd=tmp_path)  # that has a test of its own
    assert len(ours) > 4
    targets = {target for words in commands if words[0] == "make" for target in words[1:]}
    assert targets <= set(re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text("utf-8")))


def test_every_key_is_documented_and_the_examples_are_valid():
    manual = (ROOT / "docs/settings.md").read_text("utf-8")
    assert [key.name for key in fields(lab.Settings) if f"`{key.name}`" not in manual] == []
    examples = [config.parse(text) for page in PAGES for text in blocks(page, "toml")]
    assert examples and lab.Settings() not in examples


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda p: p.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8"))
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_a_benchmark_fills_only_its_own_place():
    benchmarks = runpy.run_path(ROOT / "benchmarks/run.py")
    page = "<!-- a -->\n<!-- end -->\nwords\n<!-- b -->\nold\n<!-- end -->"
    again = benchmarks["filled"](benchmarks["filled"](page, "a", "first"), "a", "second")
    assert again == page.replace("<!-- a -->\n", "<!-- a -->\n\nsecond\n\n")
    manual = (ROOT / "docs/performance.md").read_text("utf-8")
    assert re.findall(r"<!-- (\w+) -->\s+\| ", manual) == list(benchmarks["SECTIONS"])
