"""The core as a lab gets it: with comments in its language, and blanks for an exercise."""

import ast
import io
import re
import tokenize
from pathlib import Path

from nbformat import NotebookNode, v4

from bp_lab.checking.steps import STEPS
from bp_lab.language import _, translations, width
from bp_lab.project import authorship, folder
from bp_lab.project.releases import FIRST_WITH_TEN_FUNCTIONS

WIDTH = 92  # columns of a docstring's text
INSTRUCTIONS = Path(__file__).with_name("EXERCISE.md")
START = "import bp_lab as lab\n\ns = lab.setup()"  # it needs no core, so that hints always work
ASIDE = ["bp-lab", "jupyter-only"]


def remarks(source: str) -> list[str]:
    """The comments and the paragraphs of the docstrings: the core's entries in the catalogue."""
    found = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            found.append(token.string)
        elif token.type == tokenize.STRING and token.string.startswith('"""'):
            found += [text.strip() for text in token.string.strip('"').split("\n\n")]
    return found


def translated(source: str, tongue: str) -> str:
    known = translations(tongue)
    texts = sorted(remarks(source), key=len, reverse=True)
    pattern = "|".join(map(re.escape, texts))
    return re.sub(pattern, lambda match: known.get(match[0], match[0]), source)


def wrapped(text: str) -> list[str]:
    lines = [""]
    for word in re.findall(r"\s*(?:[!-~]+|\S)[，。；：）]*", text):
        longer = lines[-1] + word
        if width(longer) > WIDTH:
            lines.append(word.lstrip())
        else:
            lines[-1] = longer
    return lines


def blank(name: str) -> list[str]:
    """The body of a function that is left to the student."""
    more = _('See {equations} in notebook 00. For a hint there, run lab.hint("{name}").')
    texts = [*_(STEPS[name]["doc"]).split("\n\n"), more.format(name=name, **STEPS[name])]
    first, *others = "\n\n".join("\n".join(wrapped(text)) for text in texts).split("\n")
    instead = _("write your code in place of this line")
    return [f'"""{first}', *others, '"""', f"raise NotImplementedError  # {instead}"]


def skeleton(source: str) -> str:
    """The core with the body of each step's function left blank."""
    lines = source.split("\n")
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.FunctionDef) and node.name in STEPS:
            body = [f"    {line}".rstrip() for line in blank(node.name)]
            lines[node.body[0].lineno - 1 : node.end_lineno] = body
    return "\n".join(lines)


def solved(source: str) -> str:
    """A handout's core with its blanks filled in, and all that the teacher has added to it."""
    if authorship.release_of(source.encode())["number"] < FIRST_WITH_TEN_FUNCTIONS:
        return folder.shipped("bp_core.py").read_text("utf-8")

    lines = source.split("\n")
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.FunctionDef) and node.name in STEPS and is_blank(node):
            solution = authorship.supplied()["solution"][node.name]
            first_line = ast.parse(solution).body[0].body[0].lineno  # type: ignore[attr-defined]
            lines[node.body[0].lineno - 1 : node.end_lineno] = solution.split("\n")[
                first_line - 1 :
            ]
    return "\n".join(lines)


def is_blank(function: ast.FunctionDef) -> bool:
    return any(getattr(node, "id", "") == "NotImplementedError" for node in ast.walk(function))


def lead_through(notebook: NotebookNode) -> None:
    """Put a task and its check after each explanation, in the notebook that has them."""
    task = _(
        "**Your turn.** In [bp_core.py](../bp_core.py), write `{name}` from {equations}; its"
        " docstring has the shapes. Save the file, and run the next cell. If you are stuck,"
        ' `lab.hint("{name}")` gives one hint at a time.'
    )
    if not any(cell.id == STEPS["sigmoid"]["after"] for cell in notebook.cells):
        return

    for name, step in reversed(STEPS.items()):
        place = [cell.id for cell in notebook.cells].index(step["after"]) + 1
        words = task.format(name=name, **step)
        notebook.cells[place:place] = asides(name, words, f'lab.check("{name}")')

    opening = _(
        "**What to do.** First put your name and student number in [lab.toml](../lab.toml), since"
        " the number is the seed of all your runs. Then work down this notebook. At each *Your"
        " turn*, write one function in [bp_core.py](../bp_core.py) and check it. Once all ten are"
        " right, go on to notebook 01."
    )
    notebook.cells[:0] = asides("start", opening, START)


def asides(name: str, words: str, code: str) -> list[NotebookNode]:
    task, check = v4.new_markdown_cell(words), v4.new_code_cell(code)
    task.id, check.id = f"{name}-task", f"{name}-check"
    for cell in task, check:
        cell.metadata["tags"] = ASIDE
    return [task, check]
