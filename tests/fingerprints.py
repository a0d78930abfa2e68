"""Records what bp-lab supplies.

python tests/fingerprints.py       after a change to bp_core.py or a notebook
python tests/fingerprints.py N     at release N, once its four folders are in released.zip
"""

import ast
import json
import sys

import catalogue
import nbformat
from conftest import released

from bp_lab.checking.steps import STEPS
from bp_lab.language import editions, releases
from bp_lab.project import authorship, config, folder
from bp_lab.starting import cores
from bp_lab.starting.merging import texts

EDITIONS = ("en",), ("zh",), ("en", "--exercise"), ("zh", "--exercise")


def marks(*cells):
    return " ".join(authorship.fingerprint(text) for cell in cells for text in texts(cell))


def described(source, notebooks):
    """`notebooks` has each one's cells."""
    words = {
        f"{kind}-{key}": " ".join(authorship.words(cell.source))
        for cells in notebooks.values()
        for cell in cells
        for kind, key in authorship.KEY.findall(cell.source)
    }
    return {
        "core": authorship.fingerprints(source.encode()),
        "notebooks": {name: marks(*cells) for name, cells in notebooks.items()},
        "words": words,
    }


def current():
    paths = sorted(folder.shipped("notebooks").glob("*.ipynb"))
    source = folder.shipped("bp_core.py").read_text("utf-8")
    return described(source, {path.name: editions.load(path).cells for path in paths}) | {
        "number": releases()[0]["number"] + 1,
        "format": config.FORMAT,
        "blanks": list(STEPS),
        "solution": {name: authorship.functions(source)[name] for name in STEPS},
    }


def release(number, chinese):
    labs = list(filter(None, (released(number, *edition) for edition in EDITIONS)))
    source, notebooks, cells = labs[0]["bp_core.py"], {}, {}
    for name in (name for name in labs[0] if name.endswith(".ipynb")):
        versions = [nbformat.reads(lab[name], 4).cells for lab in labs]
        every = notebooks[name.removeprefix("notebooks/")] = sum(versions[::-1], [])
        known = cells[name.removeprefix("notebooks/")] = {}
        for cell in every:
            same = [other for other in every if other.id == cell.id]
            always, code = len(same) == len(labs), cell.cell_type == "code"
            known[cell.id] = {"texts": sorted(set(map(marks, same))), "tags": editions.tags(cell)}
            known[cell.id] |= {"needed": always and code, "words": always and not code}
            if more := {key: value for key, value in cell.metadata.items() if key != "tags"}:
                known[cell.id]["metadata"] = more
    said = {
        text
        for cell in sum(notebooks.values(), [])
        for text in (catalogue.strings(cell.source) if cell.cell_type == "code" else texts(cell))
    }
    blank = authorship.fingerprints(labs[-1]["bp_core.py"].encode())
    found = described(source, notebooks)
    files = [lab[name] for lab in labs for name in ("bp_core.py", folder.EXERCISE) if name in lab]
    found["blanks"] = [name for name, mark in found["core"].items() if blank[name] != mark]
    sources = [lab["bp_core.py"] for lab in labs]
    outside = {cores.surroundings(own, cores.own_functions(own, found)) for own in sources}
    return found | {
        "format": config.parse(labs[0]["lab.toml"]).format if number > 1 else 1,
        "surroundings": sorted(outside),
        "names": sorted(authorship.names(ast.parse(source).body)),
        "files": list(map(authorship.fingerprint, files)),
        "cells": cells,
        "translations": {text: chinese[text] for text in sorted(said & chinese.keys())},
    }


def write(path, value):
    folder.replace(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    if sys.argv[1:]:
        number = int(sys.argv[1])
        earlier = [old["translations"] for old in releases() if old["number"] == number]
        chinese = earlier[0] if earlier else catalogue.stored()
        write(folder.PACKAGE / f"releases/{number:02}.json", release(number, chinese))
    else:
        write(authorship.SUPPLIED, current())
