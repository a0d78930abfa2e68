"""Times bp-lab beside its peers, and writes the tables into docs/performance.md.

python benchmarks/run.py [SECTION ...]      sections: training, scale, interfaces, accuracy
"""

import os
import platform
import re
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
SECTIONS = "training", "scale", "interfaces", "accuracy"


def machine():
    listing = Path("/proc/cpuinfo")
    facts = listing.read_text("utf-8") if listing.exists() else ""
    found = re.search(r"model name\s*: (.*)", facts)
    processor = (found[1] if found else platform.processor()) + " with AVX-512" * (
        "avx512" in facts
    )
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scikit-learn", "jax"))
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{processor}, {os.cpu_count()} cores; {system}; {packages}."


def table(rows):
    head, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])


def filled(page, name, text):
    """The page with this text between the comment of that name and the next "end"."""
    before, mark, rest = page.partition(f"<!-- {name} -->")
    _old, end, after = rest.partition("<!-- end -->")
    if not end:
        raise ValueError(f"the page has no place for {name}")
    return f"{before}{mark}\n\n{text}\n\n{end}{after}"


def place(name, text):
    print(text, flush=True)
    PAGE.write_text(filled(PAGE.read_text("utf-8"), name, text), "utf-8")


if __name__ == "__main__":
    place("machine", machine())
    for section in sys.argv[1:] or SECTIONS:
        place(section, table(list(import_module(section).rows())))
