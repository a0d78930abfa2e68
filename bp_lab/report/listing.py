"""The appendix's listing: the code that this report's results came from, and no other."""

import ast
import re
from pathlib import Path

from nbformat import NotebookNode

from bp_lab.checking import exercise
from bp_lab.language.editions import tags
from bp_lab.project import authorship, releases
from bp_lab.project.chapters import FIRST, number_of
from bp_lab.project.config import Settings
from bp_lab.report.running import asides, reuse
from bp_lab.show import summary

PART = re.compile(r"(?m)^# ---- .* ----$")
TRAINS = re.compile(r"\b(lab\.sweep|lab\.tune|bp\.train)\(")
USES_ANY_EXTRA = {"tune", "BPClassifier", "code"}
EVERYWHERE = {"s", "data", "split"}  # names whose lines would only repeat
FENCE = "``````"


def complete(notebooks: dict[Path, NotebookNode], source: str, s: Settings) -> None:
    """Shorten the listing of the whole core that a notebook has left, and add the experiments."""
    code = {path: statements_of(notebook) for path, notebook in notebooks.items()}
    everything = [statement for statements in code.values() for statement, _text in statements]
    settings = {s.activation, s.output, s.loss, s.optimizer, s.schedule}
    listed = without_unused_extras(source, settings | mentioned(everything))
    blocks = [exercise.translated(listed, s.language), experiments(code)]

    markdown = "\n\n".join(f"{FENCE}python\n{block.strip()}\n{FENCE}" for block in blocks if block)
    for notebook in notebooks.values():
        for output in summary.marked(notebook, "listing"):
            output.data["text/markdown"] = markdown


def statements_of(notebook: NotebookNode) -> list[tuple[ast.stmt, str]]:
    """With their text. A cell that has IPython's own syntax is passed over."""
    statements = []
    for cell in reuse.code_cells(notebook):
        if {asides.TAG, "skip-execution"}.isdisjoint(tags(cell)):
            try:
                body = ast.parse(cell.source).body
            except SyntaxError:
                continue
            statements += [(own, ast.get_source_segment(cell.source, own) or "") for own in body]
    return statements


def mentioned(statements: list[ast.stmt]) -> set[str]:
    """The ways to ask the core for something: a text in quotes, an attribute, a keyword."""
    words = set()
    for node in (node for statement in statements for node in ast.walk(statement)):
        match node:
            case ast.Constant(str(word)) | ast.keyword(arg=str(word)) | ast.alias(name=word):
                words.add(word)
            case ast.Attribute(value=ast.Name(), attr=word):
                words.add(word)
    return words


def names_in(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}


def without_unused_extras(source: str, asked_for: set[str]) -> str:
    """The core's third part keeps only what is used, or is the student's."""
    headings = list(PART.finditer(source))
    is_todays = authorship.release_of(source.encode())["number"] >= releases.FIRST_WITH_OWN_RULES
    if len(headings) < 3 or not is_todays or asked_for & USES_ANY_EXTRA:
        return source

    first_line = source.count("\n", 0, headings[2].start()) + 1
    body = ast.parse(source).body
    extras = [statement for statement in body if statement.lineno > first_line]
    changed = set(authorship.changed(source.encode()))
    students = [own for own in body if getattr(own, "name", authorship.REST) in changed]
    wanted = asked_for | mentioned(students) | set().union(*map(names_in, students))

    kept = [own for own in extras if own in students or provided_by(own) in wanted]
    if not kept:
        return source[: headings[2].start()]
    wanted |= {"check_extras"}.union(*map(names_in, kept))

    lines = source.split("\n")
    for statement in reversed(extras):
        if statement not in kept and provided_by(statement) not in wanted:
            del lines[statement.lineno - 1 : statement.end_lineno]
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines))


def provided_by(statement: ast.stmt) -> str:
    """A function's name, or the key in such as ACTIVATIONS["relu"] = …"""
    match statement:
        case ast.Assign(targets=[ast.Subscript(slice=ast.Constant(str(key)))]):
            return key
    return getattr(statement, "name", "")


def experiments(code: dict[Path, list[tuple[ast.stmt, str]]]) -> str:
    """Each statement that trains, after those that set the values which it is given."""
    chapters = []
    for path, statements in code.items():
        needed: set[str] = set()
        texts: list[str] = []
        for statement, text in reversed(statements):
            sets = authorship.names([statement]) if isinstance(statement, ast.Assign) else set()
            trains = TRAINS.search(text) and not text.startswith("lab.discuss.")
            if trains or sets & needed:
                texts.insert(0, text)
                needed = (needed | names_in(statement)) - sets - EVERYWHERE
        if texts and number_of(path) != FIRST:
            chapters.append("\n".join([f"# {path.name}", *texts]))
    return "\n\n".join(chapters)
