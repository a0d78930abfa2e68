"""All that marking has found in one hand-in. It is kept for the next run."""

from dataclasses import dataclass, field


@dataclass
class Answer:
    html: str
    words: str  # as typed, without code
    exhibits: list[str]  # the figures and tables that its question is about, by key


@dataclass
class Exhibit:
    title: str  # such as "Figure 3"
    html: str


@dataclass
class Difference:
    """A table that is not what the handout gives."""

    told: str
    changes: str  # the student's changed lines that lead up to it


@dataclass
class Work:
    is_lab: bool = False
    number: str = ""
    name: str = ""
    seed: int | None = None
    results: str = ""  # in a word or two: whether they agree, or why that is not known
    answers: dict[str, Answer] = field(default_factory=dict)  # by the question's key
    extras: str = ""  # as HTML: questions that the handout does not have, with the answers
    exhibits: dict[str, Exhibit] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)  # the functions that were blank or changed
    verdicts: dict[str, str] = field(default_factory=dict)  # of their own check
    differences: list[Difference] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    pdf: str = ""  # its copy, in the output folder
    reports: list[str] = field(default_factory=list)  # the digests of its PDF and its Word file

    @staticmethod
    def from_json(stored: dict) -> "Work":
        work = Work(**stored)
        work.answers = {key: Answer(**own) for key, own in stored["answers"].items()}
        work.exhibits = {key: Exhibit(**own) for key, own in stored["exhibits"].items()}
        work.differences = [Difference(**own) for own in stored["differences"]]
        return work
