"""A code cell's outputs, as JupyterLab leaves them on the screen."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from nbformat import NotebookNode, from_dict

ANSI = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
WIDGET, WIDGETS = (
    "application/vnd.jupyter.widget-view+json",
    "application/vnd.jupyter.widget-state+json",
)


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
    """Outputs with printing joined up, and without the repeat that a cell ending in `fig` gives."""
    pictures = set()
    for is_stream, group in groupby(outputs, lambda output: output.output_type == "stream"):
        if is_stream:
            yield NotebookNode(output_type="stream", text="".join(output.text for output in group))
            continue
        for output in group:
            picture = output.get("data", {}).get("image/png")
            if picture is None or picture not in pictures or "bp_lab" in output.metadata:
                yield output
            pictures.add(picture)


def still(notebook: NotebookNode) -> None:
    """Replace each widget by what it shows at rest. A progress bar shows nothing."""
    models = notebook.metadata.pop("widgets", {}).get(WIDGETS, {}).get("state", {})

    def shown(model_id: str) -> list[dict]:
        state = models.get(model_id.removeprefix("IPY_MODEL_"), {}).get("state", {})
        children = [models.get(c.removeprefix("IPY_MODEL_"), {}) for c in state.get("children", [])]
        if (
            any("Progress" in model.get("model_name", "") for model in children)
            or "bar_style" in state
        ):
            return []
        return [
            *setting(state),
            *state.get("outputs", []),
            *(o for c in state.get("children", []) for o in shown(c)),
        ]

    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        outputs: list[NotebookNode] = []
        for output in cell.outputs:
            view = output.get("data", {}).pop(WIDGET, None)
            has_picture = "image/png" in output.get("data", {})
            outputs += (
                map(from_dict, shown(view["model_id"])) if view and not has_picture else [output]
            )
        cell.outputs = outputs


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
