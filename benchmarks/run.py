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
    found = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text("utf-8"))
    processor = found[1] if found else platform.processor()
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scikit-learn", "jax"))
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{processor}, {os.cpu_count()} cores; {system}; {packages}."


def table(rows):
    head, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])


def place(name, text):
    print(text, flush=True)
    page = PAGE.read_text("utf-8")
    marked = f"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
    PAGE.write_text(re.sub(marked, lambda _: f"\n{text}\n\n", page), "utf-8")


if __name__ == "__main__":
    place("machine", machine())
    for section in sys.argv[1:] or SECTIONS:
        place(section, table(list(import_module(section).rows())))
