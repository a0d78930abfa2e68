"""The texts that need a translation. Run this file to bring bp_lab/locale/zh.po up to date."""

import re

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

from bp_lab import language
from bp_lab.language import editions
from bp_lab.project import folder

# Two words, or one with a capital. Column names, options and format strings are neither.
PROSE = re.compile(r"[A-Za-z]{2,}[:,.)]? | [A-Za-z]{2,}|^[A-Z][a-z-]+$|^SD$")
FORMULA = re.compile(r"(<span[^>]*></span>\n)?\$\$.*\$\$", re.DOTALL)


def texts():
    """Each text, with the file in which it first stands."""
    found = {}
    for path in sorted(folder.shipped("notebooks").glob("*.ipynb")):

        def note(text, name=path.name):
            if PROSE.search(text) and not FORMULA.fullmatch(text):
                found.setdefault(text, f"notebooks/{name}")
            return text

        for cell in editions.read(path, "en").cells:
            if editions.OURS in editions.tags(cell):
                editions.rewrite(cell, note)
    for path in sorted(folder.PACKAGE.rglob("*.py")):
        for _line, text, *_rest in extract_from_file("python", path, {"_": None, "later": None}):
            found.setdefault(text, path.relative_to(folder.PACKAGE.parent).as_posix())
    return found


def stored():
    with language.CATALOGUE.open("rb") as file:
        return {message.id: message.string for message in read_po(file) if message.id}


def update(known):
    catalogue = Catalog("zh_Hans", project="bp-lab", header_comment="# The Chinese edition.")
    for text, place in texts().items():
        catalogue.add(text, known.get(text, ""), locations=[(place, None)]).flags.clear()
    with language.CATALOGUE.open("wb") as file:
        file.write(b'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n')
        write_po(file, catalogue, width=0, omit_header=True)


if __name__ == "__main__":
    update(stored())
