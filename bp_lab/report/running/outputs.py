"""A code cell's outputs, as JupyterLab leaves them on the screen, and cut if they are long."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, from_dict, v4

from bp_lab.language import _
from bp_lab.project import folder
from bp_lab.show.measures import MOST_ROWS

ANSI = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
WIDGET = "application/vnd.jupyter.widget-view+json"
WIDGETS = "application/vnd.jupyter.widget-state+json"
MOST_OUTPUTS = 60  # of one cell
MOST_LINES = {"text/plain": 200, "text/markdown": 2000, "text/latex": 200, "text/html": 20_000}
MOST_CELLS = 10_000  # of a table


def gap() -> str:
    return _("[… the middle of a long output is left out …]")


def shortened(text: str, most: int) -> str:
    """Its start and end, if it is longer than this many lines of a hundred letters."""
    if len(text) > 100 * most:
        text = "\n".join(line[line.rfind("\r", 0, -1) + 1 :] for line in text.split("\n"))
    if len(text) <= 100 * most and text.count("\n") <= most:
        return text
    start = text[: 25 * most].split("\n")[: most // 4]
    end = text[-25 * most :].split("\n")[-most // 4 :]
    return "\n".join([*start, gap(), *end])


def fewer_rows(html: str) -> str:
    head, *rows = html.split("<tr")
    half = min(MOST_ROWS, MOST_CELLS * len(rows) // (html.count("<td") + 1)) // 2 + 2
    if len(rows) <= 2 * half:
        return html
    return "<tr".join([head, *rows[:half], f'><td colspan="3">{gap()}</td></tr>', *rows[-half:]])


def bound_last(outputs: list[NotebookNode]) -> bool:
    """Cut what the newest output has made too long, and say whether anything was cut."""
    last = outputs[-1]
    if len(outputs) > 1 and last.output_type == "stream" and outputs[-2].get("name") == last.name:
        outputs[-2].text += outputs.pop().text
        last = outputs[-1]
    data = last.get("data", {})
    if "application/json" in data:
        data["text/plain"] = json.dumps(data.pop("application/json"), ensure_ascii=False, indent=2)
    if "text/html" in data:
        data["text/html"] = fewer_rows(data["text/html"])
    for form in data.keys() & MOST_LINES.keys():
        if ";base64," not in data[form] and "<script" not in data[form]:
            data[form] = shortened(data[form], MOST_LINES[form])
    for part in last.keys() & {"text", "evalue"}:
        last[part] = shortened(last[part], MOST_LINES["text/plain"])
    if len(outputs) > MOST_OUTPUTS:  # not deleted, since a display is updated by its position
        outputs[-1 - MOST_OUTPUTS // 2] = v4.new_output("display_data", {"text/plain": gap()})
        return True
    return is_cut(last)


def is_cut(output: NotebookNode) -> bool:
    texts = [output.get("text", ""), output.get("evalue", ""), *output.get("data", {}).values()]
    return any(gap() in text for text in texts if isinstance(text, str))


def bounded(outputs: list[NotebookNode]) -> list[NotebookNode]:
    kept: list[NotebookNode] = []
    for output in outputs:
        kept.append(output)
        bound_last(kept)
    if len(kept) > MOST_OUTPUTS:
        del kept[MOST_OUTPUTS // 2 + 1 : -MOST_OUTPUTS // 2]
    return kept


def without_paths(notebook: NotebookNode, root: Path) -> None:
    """An error that a cell may raise names files by their places in the lab or in a package."""
    places = [root, Path(sys.prefix), Path(sys.base_prefix), folder.PACKAGE.parent, Path.home()]
    spelt = {form for p in places for form in (str(p), str(p).replace(str(Path.home()), "~"))}
    start = "|".join(map(re.escape, sorted(spelt, key=len, reverse=True)))
    path = re.compile(rf"(?:{start})[/\\]")
    for error in (o for cell in notebook.cells for o in cell.get("outputs", []) if "ename" in o):
        error.evalue = path.sub("", error.evalue)
        error.traceback = [path.sub("", shortened(part, 200)) for part in error.traceback]


def screen(text: str) -> str:
    """Printed text after its carriage returns and backspaces have done their work."""
    lines = []
    for line in ANSI.sub("", text).split("\n"):
        while (shorter := re.sub("[^\b]\b", "", line)) != line:
            line = shorter
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part) :]
        lines.append(shown.rstrip())
    return "\n".join(lines).strip("\n")


def distinct(outputs: list[NotebookNode]) -> Iterator[NotebookNode]:
    """The outputs, without the repeat that a cell ending in `fig` gives."""
    pictures = set()
    for output in outputs:
        picture = output.get("data", {}).get("image/png")
        if picture is None or picture not in pictures or "bp_lab" in output.metadata:
            yield output
        pictures.add(picture)


def still(notebook: NotebookNode) -> None:
    """Replace each widget by what it shows at rest. A progress bar shows nothing."""
    models = notebook.metadata.pop("widgets", {}).get(WIDGETS, {}).get("state", {})

    def shown(model_id: str) -> Iterator[NotebookNode]:
        state = models.get(model_id, {}).get("state", {})
        children = [child.removeprefix("IPY_MODEL_") for child in state.get("children", [])]
        family = (models.get(member, {}) for member in [model_id, *children])
        if not any("Progress" in model.get("model_name", "") for model in family):
            yield from map(from_dict, [*setting(state), *state.get("outputs", [])])
            for child in children:
                yield from shown(child)

    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        outputs: list[NotebookNode] = []
        for output in cell.outputs:
            view = output.get("data", {}).pop(WIDGET, None)
            has_picture = "image/png" in output.get("data", {})
            outputs += shown(view["model_id"]) if view and not has_picture else [output]
        cell.outputs = bounded(outputs)


def setting(state: dict[str, Any]) -> list[dict]:
    """A control's label and value, or a piece of HTML."""
    value = state.get("value")
    if state.get("_options_labels") and isinstance(state.get("index"), int):
        value = state["_options_labels"][state["index"]]
    if value in (None, ""):
        return []
    label = f"{state['description']} = " if state.get("description") else ""
    form = "text/html" if str(state.get("_model_name")).startswith("HTML") else "text/plain"
    return [{"output_type": "display_data", "data": {form: f"{label}{value}"}, "metadata": {}}]
