"""Carrying a student's paragraphs into today's Markdown cells."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from nbformat import NotebookNode

from bp_lab.language.editions import paragraphs

ALIKE = 0.6  # a paragraph this similar to a released one is its successor


@dataclass(eq=False)
class Slot:
    """One of today's paragraphs, and what is to stand in its place."""

    cell: NotebookNode
    ours: str
    texts: list[str]


class Prose:
    def __init__(self, cells: list[NotebookNode]) -> None:
        self.cells = [cell for cell in cells if cell.cell_type == "markdown"]
        self.slots = [Slot(c, text, [text]) for c in self.cells for text in paragraphs(c)]

    def successor(self, text: str) -> Slot | None:
        def likeness(slot: Slot) -> float:
            return SequenceMatcher(None, text, slot.ours, autojunk=False).ratio()

        best = max(self.slots, key=likeness)
        return best if likeness(best) > (0.9 if text.startswith(("#", "$$")) else ALIKE) else None

    def carry(self, theirs: NotebookNode, released: NotebookNode) -> list[str]:
        """Make the student's changes to one cell. Gives their paragraphs that have no place."""
        old, own, homeless = paragraphs(released), paragraphs(theirs), []
        for kind, i, j, k, m in SequenceMatcher(None, old, own, autojunk=False).get_opcodes():
            if kind == "equal":
                continue
            replaced = [slot for slot in map(self.successor, old[i:j]) if slot]
            for slot in replaced:
                slot.texts = [text for text in slot.texts if text != slot.ours]
            beside = self.successor(old[max(i - 1, 0)])
            if not (home := replaced[0] if replaced else beside):
                homeless += own[k:m]
                continue
            at = len(home.texts) if replaced or i else 0
            home.texts[at:at] = own[k:m]
            if theirs.get("attachments"):
                home.cell.setdefault("attachments", {}).update(theirs.attachments)
        return homeless

    def write(self) -> None:
        for cell in self.cells:
            cell.source = "\n\n".join(
                t for slot in self.slots if slot.cell is cell for t in slot.texts
            )
