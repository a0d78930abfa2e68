"""The teacher's own lab folder, against which everything is marked."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from nbformat import NotebookNode

from bp_lab import language
from bp_lab.language import editions, translations
from bp_lab.project import authorship, chapters, config, folder
from bp_lab.report.build import prepare
from bp_lab.report.document import answers
from bp_lab.report.running import reuse

LINK = re.compile(r"#((?:figure|table)-[\w-]+)")
ABOUT = {  # the figures and tables that the supplied questions are about
    "02-q1": ["figure-curve"],
    "02-q2": ["table-test-samples", "figure-regions"],
    "03-q1": ["table-ten-runs"],
    "04-q1": ["figure-rate-curves"],
    "04-q2": ["table-rates", "figure-rates"],
    "05-q1": ["figure-momentum-curves", "table-momenta"],
    "05-q2": ["figure-momentum-rates", "figure-momentum-map", "figure-choice"],
}


@dataclass
class Question:
    key: str  # its cell's id
    text: str  # Markdown, as it was handed out
    about: list[str]  # such as "figure-curve"; if empty, all that its chapter shows
    given: list[str] = field(default_factory=list)  # the teacher's own cells that follow it

    @property
    def wordings(self) -> list[str]:
        """A student may have built the report in the other language."""
        both = [translations(tongue).get(self.text, self.text) for tongue in ("en", "zh")]
        return [self.text, *both]

    @property
    def gist(self) -> str:
        words = " ".join(answers.in_our_words(self.text).split())
        return re.sub(r"^\*\*.*?\*\*[ ：]?(?=.)|[#*`$]", "", words).strip()


@dataclass
class Handout:
    root: Path
    s: config.Settings
    is_exercise: bool
    seed: int | None  # None: each student's number
    questions: list[Question]
    notebooks: dict[str, NotebookNode]  # those that every report must have, by file name
    data_digest: str
    digest: str  # of all that marking depends on

    @staticmethod
    def read(root: Path) -> "Handout":
        s = config.read(root)
        cache = reuse.Cache(root, s, fresh=False, secret=True)  # it knows what results depend on
        notebooks = {path: editions.load(path) for path in chapters.chosen(root, s)}
        questions = [q for notebook in notebooks.values() for q in questions_in(notebook)]

        is_iris, data_digest = data_of(s)
        prepare(notebooks, is_iris)
        due = {path.name: own for path, own in notebooks.items() if not is_optional(path, s)}

        sources = [[name, [cell.source for cell in own.cells]] for name, own in due.items()]
        template = Path(s.template).read_bytes().hex() if s.template else ""
        everything = [cache.shared, sources, list(map(vars, questions)), template, language.current]
        return Handout(
            root,
            s,
            folder.is_exercise(root),
            config.values_in(config.text_of(root)).get("seed"),
            questions,
            due,
            data_digest,
            digest_of(everything),
        )


def questions_in(notebook: NotebookNode) -> list[Question]:
    questions = []
    for cell, due in answers.questions(notebook.cells):
        text = cell.source.strip()
        key = cell.get("id") or authorship.fingerprint(text)
        usual = ABOUT.get(key, []) if answers.our_question(cell) else []
        given = [own.source.strip() for own in due]
        questions.append(Question(key, text, LINK.findall(text) or usual, given))
    return questions


def is_optional(path: Path, s: config.Settings) -> bool:
    """The extras take long, so they count only if `chapters` names them."""
    return chapters.is_extra(path) and not s.chapters


def data_of(s: config.Settings) -> tuple[bool, str]:
    """Whether the data is Iris, and its digest."""
    from bp_lab.data import loading, packed  # slow imports, which a worker makes for itself

    data = loading.load_named(s)
    return loading.is_iris(data), digest_of_table(packed.dumps(data))


def digest_of_table(as_read: str) -> str:
    """Of the values alone, since the names of Iris's columns depend on the language."""
    return digest_of([values for _name, _kind, values in json.loads(as_read)["columns"]])


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]
