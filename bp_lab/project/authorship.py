"""Which parts of a core, and which cells, are as bp-lab supplied them.

supplied.json has a fingerprint of each. The shipped file cannot serve, since in a clone it is the
one that the student edits. tests/fingerprints.py writes it.
"""

import ast
import hashlib
import io
import json
import re
import tokenize
from collections import Counter
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from bp_lab.language import releases

SUPPLIED = Path(__file__).with_name("supplied.json")
REST = ""  # the name for all that stands outside the functions and classes
KEY = re.compile(r"""(?m)^ *lab\.(figure|table)\(\s*["']([\w-]+)""")
WORD = re.compile(r"""'.*?'|".*?"|\w+""")


@cache
def supplied() -> dict[str, Any]:
    """Fingerprints: of the core's parts, the notebooks' cells and paragraphs, and cells' words."""
    return json.loads(SUPPLIED.read_bytes())


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def words(code: str) -> list[str]:
    """A fingerprint of each name, number and text in quotes."""
    return [fingerprint(word.strip("\"'"))[:6] for word in WORD.findall(code)]


@lru_cache(maxsize=1)
def added_words(cell: str) -> set[str] | None:
    """What was added to a cell that shows one of our figures or tables. None for any other cell."""
    found = Counter(words(cell))
    versions = [
        Counter(release["words"].get(f"{kind}-{key}", "").split())
        for release in (supplied(), *releases())
        for kind, key in KEY.findall(cell)
    ]
    alike = [ours for ours in versions if (found & ours).total() > 0.6 * ours.total()]
    return min((set(found - ours) for ours in alike), key=len, default=None)


def code_lines(source: bytes) -> list[str]:
    """Each line, without its comment."""
    text = source.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    lines = text.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.COMMENT:
            lines[token.start[0] - 1] = lines[token.start[0] - 1][: token.start[1]]
    return [line.rstrip() for line in lines]


@lru_cache(maxsize=4)
def fingerprints(source: bytes) -> dict[str, str]:
    """A hash of the code of each function, class and method, less comments and docstrings."""
    tree, lines = ast.parse(source), code_lines(source)
    owners: list[str | None] = [REST] * len(lines)

    def claim(node: ast.Module | ast.ClassDef | ast.FunctionDef, prefix: str) -> None:
        if ast.get_docstring(node) is not None:
            assign(node.body[0], None)
        for part in node.body if not isinstance(node, ast.FunctionDef) else []:
            if isinstance(part, ast.ClassDef | ast.FunctionDef):
                assign(part, prefix + part.name)
                claim(part, f"{prefix}{part.name}.")

    def assign(node: ast.stmt, owner: str | None) -> None:
        for number in range(node.lineno - 1, node.end_lineno or 0):
            owners[number] = owner

    claim(tree, "")
    texts: dict[str, str] = {}
    for owner, line in zip(owners, lines, strict=True):
        if owner is not None and line:
            texts[owner] = texts.get(owner, "") + line + "\n"
    return {name: fingerprint(text) for name, text in texts.items()}


def is_supplied(source: bytes, name: str) -> bool:
    return fingerprints(source).get(name, "absent") == supplied()["core"].get(name)


def release_of(source: bytes) -> dict[str, Any]:
    """The release, or else today's, whose core this one is most like."""
    own = fingerprints(source).items()
    return max([supplied(), *releases()], key=lambda release: len(own & release["core"].items()))


def changed(source: bytes) -> list[str]:
    """The names of the parts that were added or changed, in their order in the file."""
    ours = release_of(source)["core"]
    return [name for name, mark in fingerprints(source).items() if ours.get(name) != mark]


def rewritten(source: bytes, exercise: bool) -> list[str]:
    """The supplied functions and classes that were changed, other than an exercise's blanks."""
    release = release_of(source)
    left_to_student = release["blanks"] if exercise else []
    supplied_parts = release["core"].keys() - {REST, *left_to_student}
    return [name for name in changed(source) if name in supplied_parts]


def functions(source: str) -> dict[str, str]:
    """The text of each function and class of a module, without its docstring."""
    nodes = [n for n in ast.parse(source).body if isinstance(n, ast.FunctionDef | ast.ClassDef)]
    lines = source.split("\n")
    return {n.name: undocumented("\n".join(lines[n.lineno - 1 : n.end_lineno])) for n in nodes}


def written(source: str, exercise: bool = True) -> dict[str, str]:
    """The functions that were blank or were changed; or all, if Python cannot read the file."""
    try:
        own = changed(source.encode()) + release_of(source.encode())["blanks"] * exercise
    except SyntaxError:
        return {"bp_core.py": source}
    return {name: text for name, text in functions(source).items() if name in own}


def undocumented(code: str) -> str:
    return re.sub(r'\n +""".*?"""', "", code, flags=re.DOTALL)


def knows(notebook: str, text: str) -> bool:
    """Whether some release supplied this cell or paragraph in that notebook."""
    known = supplied(), *releases()
    return any(fingerprint(text) in release["notebooks"].get(notebook, "") for release in known)


def names(statements: list[ast.stmt]) -> set[str]:
    """The names that these statements of a module define."""
    found = {getattr(node, "name", "") for node in statements}
    for node in (part for s in statements if not hasattr(s, "name") for part in ast.walk(s)):
        if isinstance(node, ast.alias):
            found.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found.add(node.id)
    return found - {""}
