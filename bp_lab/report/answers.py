"""Questions, and the student's answers. A question with no answer is left out of the report."""

import re
from itertools import takewhile

from nbformat import NotebookNode

from bp_lab.language import editions, translations
from bp_lab.language.editions import tags


def written(cell: NotebookNode) -> str:
    text = cell.source
    for hint in editions.HINTS:
        text = text.replace(hint, "").replace(translations("zh")[hint], "")
    return text.strip()


def continues(cell: NotebookNode) -> bool:
    """Whether a cell after an answer's is more of the answer, and not a new section or question."""
    own = not {editions.OURS, "question", "answer"} & set(tags(cell))
    return own and cell.cell_type == "markdown" and not re.match("##? ", cell.source.lstrip())


def unanswered(cells: list[NotebookNode]) -> list[int]:
    """The positions of the answer cells that are still empty."""
    places = [place for place, cell in enumerate(cells) if "answer" in tags(cell)]
    return [
        i
        for i in places
        if not any(map(written, [cells[i], *takewhile(continues, cells[i + 1 :])]))
    ]


def settled(cells: list[NotebookNode]) -> list[NotebookNode]:
    """The cells as the report has them: without our hints, or our questions that have no answer."""
    ours = {*translations("zh"), *translations("en")}
    cells, empty = [NotebookNode(cell) for cell in cells], unanswered(cells)
    for place, cell in enumerate(cells):
        if "answer" in tags(cell):
            cell.source = written(cell)
        elif (
            "question" in tags(cell)
            and place + 1 in empty
            and set(editions.paragraphs(cell)) <= ours
        ):
            cell.source = ""
    return cells
