"""Questions, and the student's answers.

All that follows a question, up to the next question or supplied cell, answers it.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from nbformat import NotebookNode

from bp_lab import language
from bp_lab.language import _, editions, translations
from bp_lab.language.editions import tags
from bp_lab.report.running import asides

SUPPLIED_ID = re.compile(r"\d\d-\w\w")  # a copy of our cell has its tags, but a new id
# A teacher's placeholder is made of these words alone.
PROMPT = re.compile(
    r"(?i)[\s*_.…:!<>()\[\]（）【】：。，,-]+|\b(?:please|write|type|put|enter|insert|add|fill|in"
    r"|your|own|the|answers?|response|goes|go|here|below|this|cell|todo|tbd|placeholder)(?![a-z])"
    r"|请|在|此处?|这里|下[方面]|填写?|写下?|输入|你的|作答|回答|答案|答|待"
)
ANSWER_LABEL = re.compile(r"(?im)^[*_> ]*(?:(?:my )?answer|A|答|回答|解答?)[*_ ]*[:：][*_]*")
QUESTION_MARK = re.compile(r"[?？][*_)）]*")


def written(cell: NotebookNode) -> str:
    """The cell without its placeholder."""
    if "answer" not in tags(cell):
        return cell.source.strip()
    text = cell.source
    for hint in editions.HINTS:
        text = text.replace(hint, "").replace(translations("zh")[hint], "")
    return text.strip() if PROMPT.sub("", text) else ""


def follows(cell: NotebookNode) -> bool:
    supplied = editions.OURS in tags(cell) and SUPPLIED_ID.fullmatch(cell.get("id", ""))
    return "answer" in tags(cell) or not (supplied or "question" in tags(cell))


def our_question(cell: NotebookNode) -> str:
    """The question of ours that the cell holds, if it holds one."""
    ours = [text for text in translations("zh") if text.startswith(("**Question.**", "## Refl"))]
    questions = [*ours, *map(translations("zh").__getitem__, ours)]
    return max((text for text in questions if text in cell.source), key=len, default="")


def in_our_words(question: str) -> str:
    """In the current language, if the question is one of ours."""
    return translations(language.current).get(question.strip(), question.strip())


def question_and_answer(cell: NotebookNode) -> tuple[str, str]:
    """A question's cell, divided if it is known where the question ends."""
    question = our_question(cell)
    if question:
        before, _question, after = cell.source.partition(question)
        return question, f"{before}\n\n{after.strip()}"

    label = ANSWER_LABEL.search(cell.source, 1)
    if label:
        return cell.source[: label.start()].strip(), cell.source[label.end() :].strip()
    return cell.source.strip(), ""


def may_hold_its_answer(question: NotebookNode) -> bool:
    """Only the handout could tell whether further words in a teacher's cell are the student's."""
    if our_question(question):
        return False
    *asked, rest = QUESTION_MARK.split(question.source.strip())
    return bool(rest.strip()) if asked else "\n" in rest


def apart(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Copies of the cells. An answer in its question's cell gets a cell of its own."""
    for cell in map(NotebookNode, cells):
        question, answer = question_and_answer(cell) if "question" in tags(cell) else ("", "")
        if question and question != cell.source.strip():
            yield NotebookNode(cell, source=question)
            about = NotebookNode(place=cell.metadata.get("place"), tags=["answer"])
            yield NotebookNode(cell, source=answer, metadata=about)
        else:
            yield cell


def groups(cells: list[NotebookNode]) -> Iterator[tuple[NotebookNode, list[NotebookNode]]]:
    for place, cell in enumerate(cells):
        if "question" in tags(cell):
            due = takewhile(follows, cells[place + 1 :])
            yield cell, [other for other in due if asides.TAG not in tags(other)]


def questions(cells: list[NotebookNode]) -> Iterator[tuple[NotebookNode, list[NotebookNode]]]:
    """Each question, with the cells in which its answer is due."""
    return groups(list(apart(cells)))


def is_answered(due: list[NotebookNode]) -> bool:
    return any(map(written, due))


def unanswered(cells: list[NotebookNode]) -> list[NotebookNode]:
    """For each question that is known to be open, the cell to write in."""
    return [
        due[0] if due else question
        for question, due in questions(cells)
        if not is_answered(due) and not may_hold_its_answer(question)
    ]


def in_doubt(cells: list[NotebookNode]) -> list[NotebookNode]:
    """The questions whose answers, if they have any, stand unmarked in their own cells."""
    return [
        question
        for question, due in questions(cells)
        if not is_answered(due) and may_hold_its_answer(question)
    ]


def settled(cells: list[NotebookNode], exercise: bool = False) -> list[NotebookNode]:
    """The cells as the report has them, without placeholders.

    An exercise marks each answer, or its absence. Elsewhere an open question of ours is left out.
    """
    cells = list(apart(cells))
    for question, due in list(groups(cells)):
        if exercise and is_answered(due):
            question.source += "\n\n" + _("**Answer:**")
        elif exercise and not may_hold_its_answer(question):
            question.source += "\n\n" + _("*Not answered.*")
        elif not is_answered(due) and our_question(question):
            question.source = ""
        for cell in due:
            cell.stands_out = exercise
            cell.is_answer = exercise or "answer" in tags(cell)
    for cell in cells:
        cell.source = written(cell) if "answer" in tags(cell) else cell.source
    return cells
