"""An answer stays under its question, wherever it is typed."""

from pathlib import Path

import pytest
from conftest import squeezed
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import bp_lab as lab
from bp_lab.language import editions
from bp_lab.project import config, folder
from bp_lab.report import remarks
from bp_lab.report.document import answers
from bp_lab.report.document.assembly import assemble
from bp_lab.report.document.cover import Cover
from bp_lab.report.formats.paper import on_paper


def last_questions(language="en"):
    """Two questions, each with its placeholder."""
    return editions.read(folder.shipped("notebooks") / "04_learning_rate.ipynb", language).cells[
        -4:
    ]


def printed(cells):
    return [cell.source for cell in answers.settled(cells) if cell.source]


@pytest.mark.parametrize(
    "answer",
    [
        new_code_cell("plot()"),
        new_markdown_cell("## Mine"),
        new_markdown_cell("A copy of a supplied cell.", metadata={"tags": ["bp-lab"]}),
        new_markdown_cell("*Yes.*", metadata={"tags": ["bp-lab", "answer"]}),
    ],
)
def test_all_that_follows_a_question_answers_it(answer):
    cells = [*last_questions(), new_code_cell(""), answer]
    assert printed(cells) == [cells[2].source, answer.source]
    assert answers.unanswered(cells) == [cells[1]]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_an_answer_in_the_questions_own_cell(language):
    cells = last_questions(language)
    cells[0].source += " Because."
    assert " ".join(printed(cells)) == cells[0].source and answers.unanswered(cells) == [cells[3]]


@pytest.mark.parametrize(
    "placeholder", ["*Your answer here.*", "（请在此作答）", "TODO", "答：", ""]
)
def test_a_teachers_question_is_known_to_be_unanswered(placeholder):
    cells = [
        new_markdown_cell("Why?", metadata={"tags": ["question"]}),
        new_markdown_cell(placeholder, metadata={"tags": ["answer"]}),
    ]
    assert printed(cells) == ["Why?"] and answers.unanswered(cells) == [cells[1]]
    cells[1].source += " 3"
    assert answers.unanswered(cells) == []


def test_an_answer_is_never_translated():
    notebook = editions.read(folder.shipped("notebooks") / "05_momentum.ipynb", "en")
    notebook.cells[-1].source = "Momentum"
    assert editions.translated(notebook, "zh").cells[-1].source == "Momentum"


def in_an_exercise(*cells):
    """The answer as the paper has it, and the document's headings."""
    question = new_markdown_cell("Why?", metadata={"tags": ["question"]})
    front = Cover("", "", "", None, [], "", "", {}, exercise=True)
    notebooks = {Path("00.ipynb"): new_notebook(cells=[question, *cells])}
    tree = on_paper(assemble(notebooks, lab.Settings(), front))
    return " ".join(tree.get_text().split()), tree.find_all(["h1", "h2"])


def test_an_answer_in_code_is_listed_unless_it_shows_something():
    number = new_code_cell("6 * 7", outputs=[new_output("execute_result", {"text/plain": "42"})])
    words = new_code_cell("say()", outputs=[new_output("display_data", {"text/markdown": "So."})])
    text, _headings = in_an_exercise(new_code_cell("best = 3"), number, words)
    assert squeezed(text) == squeezed("Why? Answer: best = 3 6 * 7 42 So.")


def test_a_heading_in_an_answer_starts_no_section():
    text, headings = in_an_exercise(new_markdown_cell("# My answer\nBecause."))
    assert squeezed(text) == squeezed("Why? Answer: My answer Because.") and not headings


@pytest.mark.parametrize(
    ("source", "shown", "is_in_doubt"),
    [
        ("Why?\n\nAnswer: Because.", ["Why?\n\n**Answer:**", "Because."], False),
        ("为什么？\n**答：** 因为。", ["为什么？\n\n**Answer:**", "因为。"], False),
        ("Why? Because.", ["Why? Because."], True),
        ("Explain.\n\nBecause.", ["Explain.\n\nBecause."], True),
        ("**Why?**", ["**Why?**\n\n*Not answered.*"], False),
        ("Why?\n\nAnswer:", ["Why?\n\n*Not answered.*"], False),
    ],
)
def test_an_answer_in_a_teachers_question_is_never_called_missing(source, shown, is_in_doubt):
    cells = [new_markdown_cell(source, metadata={"tags": ["question"]})]
    assert [cell.source for cell in answers.settled(cells, True) if cell.source] == shown
    assert bool(answers.in_doubt(cells)) == is_in_doubt


def test_answers_to_other_settings_are_pointed_out():
    about = {"bp_lab": {"kind": "finding", "settings": config.behind_results(lab.Settings())}}
    finding = new_code_cell("", outputs=[new_output("display_data", {}, metadata=about)])
    saved = {Path("04.ipynb"): new_notebook(cells=[finding, *last_questions()])}
    assert remarks.answered_under_other_settings(saved, lab.Settings(seed=7)) == []

    saved[Path("04.ipynb")].cells[-1].source = "Mine."
    assert remarks.answered_under_other_settings(saved, lab.Settings(name="A")) == []
    (told,) = remarks.answered_under_other_settings(saved, lab.Settings(seed=7))
    assert told.startswith("04.ipynb was last run with seed = 0, but this report has seed = 7.")
