"""Changing some cells of an xlsx file, and leaving every other byte of it as it is.

openpyxl would write the whole workbook anew, without its charts or its formulas' stored values.
"""

import io
import posixpath
import re
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree
from openpyxl.formula.translate import Translator
from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries

from bp_lab.report.document.markup import CONTROL

Node = Any  # an element of lxml, which has no public name for their type
WORKBOOK = "xl/workbook.xml"
REFERENCE = re.compile(r"'?(.*?)'?!\$([A-Z]+)\$(\d+)")
AFTER_NAMES = "sheets", "functionGroups", "externalReferences"  # as the schema orders them
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class Address(NamedTuple):
    sheet: str
    column: int  # from 1
    row: int


def parsed(content: bytes) -> Node:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False))


def child(parent: Node, tag: str, **attributes: str) -> Node:
    return etree.SubElement(parent, f"{{{etree.QName(parent).namespace}}}{tag}", attributes)


def text_of(string: Node) -> str:
    """Without the phonetic guides that Excel adds to Chinese."""
    return "".join(t.text or "" for t in (*string.findall("{*}t"), *string.findall("{*}r/{*}t")))


def coordinate(column: int, row: int) -> str:
    return f"{get_column_letter(column)}{row}"


class Book:
    def __init__(self, content: bytes) -> None:
        with ZipFile(io.BytesIO(content)) as archive:
            self.parts = {name: archive.read(name) for name in archive.namelist()}
        self.root = parsed(self.parts[WORKBOOK])
        self.opened: dict[str, Sheet] = {}

        links = parsed(self.parts["xl/_rels/workbook.xml.rels"])
        self.targets = {link.get("Id"): part_name(link.get("Target")) for link in links}
        shared = [link.get("Id") for link in links if link.get("Type").endswith("/sharedStrings")]
        self.strings = (
            parsed(self.parts[self.targets[shared[0]]]).findall("{*}si") if shared else []
        )

    def sheet_parts(self) -> dict[str, str]:
        """By title."""
        return {
            sheet.get("name"): self.targets[sheet.xpath("string(@*[local-name()='id'])")]
            for sheet in self.root.find("{*}sheets")
        }

    def sheet(self, title: str) -> "Sheet":
        part = self.sheet_parts()[title]
        if part not in self.opened:
            self.opened[part] = Sheet(parsed(self.parts[part]), self.strings)
        return self.opened[part]

    def named_cells(self) -> dict[str, Address]:
        """A name follows its cell when columns are moved, and is lost if the cell is deleted."""
        cells = {}
        for name in self.root.iterfind("{*}definedNames/{*}definedName"):
            found = REFERENCE.fullmatch(name.text or "")
            if found and name.get("localSheetId") is None:  # a copy of the sheet has its own
                title = found[1].replace("''", "'")
                column = column_index_from_string(found[2])
                cells[name.get("name")] = Address(title, column, int(found[3]))
        return cells

    def name_cell(self, name: str, address: Address) -> None:
        names = self.root.find("{*}definedNames")
        if names is None:
            earlier = [part for part in self.root if etree.QName(part).localname in AFTER_NAMES]
            names = child(self.root, "definedNames")
            earlier[-1].addnext(names)
        for lost in names.xpath("*[@name = $name and not(@localSheetId)]", name=name):
            names.remove(lost)
        title = address.sheet.replace("'", "''")
        letter = get_column_letter(address.column)
        child(names, "definedName", name=name).text = f"'{title}'!${letter}${address.row}"

    def save(self, path: Path) -> None:
        """Whole, or not at all."""
        roots = {WORKBOOK: self.root} | {part: own.root for part, own in self.opened.items()}
        changed = {
            part: etree.tostring(root, encoding="UTF-8", standalone=True)
            for part, root in roots.items()
        }
        spare = path.with_name(f".{path.name}.part")
        with ZipFile(spare, "w", ZIP_DEFLATED) as archive:
            for name, content in (self.parts | changed).items():
                archive.writestr(name, content)
        try:
            spare.replace(path)
        except PermissionError as error:
            spare.unlink()
            raise PermissionError(error.errno, error.strerror, str(path)) from None


def part_name(target: str) -> str:
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


class Sheet:
    def __init__(self, root: Node, strings: list[Node]) -> None:
        self.root, self.strings = root, strings
        self.data = root.find("{*}sheetData")
        self.lines: dict[int, Node] = {}
        self.cells: dict[tuple[int, int], Node] = {}  # by column and row
        for line in self.data.iterfind("{*}row") if self.data is not None else []:
            self.lines[int(line.get("r"))] = line
            for cell in line.iterfind("{*}c"):
                column, row, *_end = range_boundaries(cell.get("r"))
                self.cells[column, row] = cell

    def string(self, column: int, row: int) -> Node | None:
        cell = self.cells.get((column, row))
        if cell is None:
            return None
        if cell.get("t") == "s":
            return self.strings[int(cell.findtext("{*}v"))]
        return cell.find("{*}is")

    def text(self, column: int, row: int) -> str:
        """What was typed: words, a number, or a formula."""
        string = self.string(column, row)
        if string is not None:
            return text_of(string).replace("_x000D_", "").replace("\r", "")
        cell = self.cells.get((column, row))
        if cell is None:
            return ""
        formula = cell.find("{*}f")
        return cell.findtext("{*}v") or "" if formula is None else f"={formula.text or ''}"

    def has_struck_words(self, column: int, row: int) -> bool:
        string = self.string(column, row)
        strikes = [] if string is None else string.findall("{*}r/{*}rPr/{*}strike")
        return any(strike.get("val") not in ("0", "false") for strike in strikes)

    def filled(self) -> list[tuple[int, int]]:
        return [place for place in self.cells if self.text(*place)]

    def merged_over(self, column: int, row: int) -> str:
        """The range of merged cells that covers this one, if any."""
        for merge in self.root.iterfind("{*}mergeCells/{*}mergeCell"):
            left, top, right, bottom = range_boundaries(merge.get("ref"))
            if left <= column <= right and top <= row <= bottom:
                return merge.get("ref")
        return ""

    def set_text(self, column: int, row: int, text: str) -> None:
        """It stays text, even if it looks like a formula or a number."""
        cell = self.emptied(column, row)
        if text:
            cell.set("t", "inlineStr")
            words = child(child(cell, "is"), "t")
            words.set(XML_SPACE, "preserve")
            words.text = CONTROL.sub("", text)

    def set_formula(self, column: int, row: int, formula: str) -> None:
        child(self.emptied(column, row), "f").text = formula.removeprefix("=")

    def copy_formula(self, column: int, source: int, row: int) -> None:
        """As if it were filled down."""
        formula = Translator(self.text(column, source), coordinate(column, source))
        self.set_formula(column, row, formula.translate_formula(coordinate(column, row)))

    def copy_look(self, source: tuple[int, int], target: tuple[int, int]) -> None:
        if source in self.cells and self.cells[source].get("s"):
            self.cell(*target).set("s", self.cells[source].get("s"))

    def emptied(self, column: int, row: int) -> Node:
        cell = self.cell(column, row)
        cell.attrib.pop("t", None)
        cell[:] = []
        return cell

    def cell(self, column: int, row: int) -> Node:
        """A new one has the look of its column."""
        if (column, row) not in self.cells:
            line = self.line(row)
            place = sum((other, row) in self.cells for other in range(1, column))
            cell = self.cells[column, row] = child(line, "c", r=coordinate(column, row))
            line.insert(place, cell)
            line.attrib.pop("spans", None)
            for columns in self.root.iterfind("{*}cols/{*}col[@style]"):
                if int(columns.get("min")) <= column <= int(columns.get("max")):
                    cell.set("s", columns.get("style"))
            self.reach_to(column, row)
        return self.cells[column, row]

    def line(self, row: int) -> Node:
        if row not in self.lines:
            place = sum(other < row for other in self.lines)
            self.lines[row] = child(self.data, "row", r=str(row))
            self.data.insert(place, self.lines[row])
        return self.lines[row]

    def reach_to(self, column: int, row: int) -> None:
        for extent in self.root.iterfind("{*}dimension"):
            _left, _top, right, bottom = range_boundaries(extent.get("ref"))
            extent.set("ref", f"A1:{coordinate(max(right, column), max(bottom, row))}")
