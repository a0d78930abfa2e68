"""Answers and code that are nearly another's. docs/teachers.md has the thresholds' reasons."""

import ast
import html
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

from bp_lab.language import _, translations
from bp_lab.marking.entries import Entry
from bp_lab.marking.handout import Question
from bp_lab.marking.ledger import Row
from bp_lab.marking.work import Work
from bp_lab.project import authorship

TOKEN = re.compile(r"(?i)[a-z\d]+|[^\W\da-z_]")  # a word, or a Chinese character
PHRASE = 3  # tokens
SAME_WORDS = 0.6  # of the shorter answer's phrases
LEAST_BYTES = 330  # of those phrases: about 25 words, or 40 Chinese characters
SAME_CODE = 0.92
LONG, VERY_LONG = 40, 70  # a function's length, in shapes
# What holds no words of an answer: formulas, listings, tags and entities.
MARKUP = re.compile(r"(?s)(<math.*?</math>|<pre.*?</pre>|<[^>]*>|&#?\w+;)")

Marks = set[tuple[str, ...]]


class Group(NamedTuple):
    """Students whose work is alike, each with theirs as HTML or as code."""

    members: dict[Entry, str]
    question: Question | None = None  # None for code


def runs_of(tokens: list[str], length: int) -> Marks:
    return set(zip(*(tokens[start:] for start in range(length)), strict=False))


def phrases(text: str) -> Marks:
    return runs_of(TOKEN.findall(text[:20_000].casefold()), PHRASE)


def connected(
    entries: list[Entry], are_alike: Callable[[Entry, Entry], object]
) -> list[list[Entry]]:
    """Those who are linked by a likeness, also through others, form one group."""
    group_of = {entry: [entry] for entry in entries}
    for a, b in combinations(entries, 2):
        if group_of[a] is not group_of[b] and are_alike(a, b):
            joined = sorted(group_of[a] + group_of[b], key=entries.index)
            group_of |= dict.fromkeys(joined, joined)
    return [group for entry, group in group_of.items() if group[0] is entry and len(group) > 1]


def flag(group: list[Entry], what: str) -> None:
    for entry in group:
        others = ", ".join(other.title for other in group if other is not entry)
        entry.flags.append(_("{}: nearly the same as {}.").format(what, others))


# ---- Answers ----


def in_answers(entries: list[Entry], questions: list[Question]) -> Iterator[Group]:
    """Anyone may quote the questions and the report, so their phrases do not count."""
    supplied = [
        *(question.text for question in questions),
        *translations("zh"),
        *translations("en"),
    ]
    ours = set().union(*map(phrases, supplied))
    for number, question in enumerate(questions, 1):
        answers = {
            e: e.work.answers[question.key] for e in entries if question.key in e.work.answers
        }
        own = {entry: phrases(answer.words) - ours for entry, answer in answers.items()}

        for group in connected(list(own), partial(share_much, own)):
            flag(group, _("Question {}").format(number))
            members = {}
            for entry in group:
                others = set().union(*(own[other] for other in group if other is not entry))
                members[entry] = with_marks(answers[entry].html, own[entry] & others)
            yield Group(members, question)


def share_much(phrases_of: dict[Entry, Marks], first: Entry, second: Entry) -> bool:
    a, b = phrases_of[first], phrases_of[second]
    shared = a & b
    size = sum(len("".join(phrase).encode()) for phrase in shared)
    return size >= LEAST_BYTES and len(shared) >= SAME_WORDS * min(len(a), len(b))


def with_marks(answer: str, shared: Marks) -> str:
    """The answer's HTML, with these phrases marked."""
    pieces = MARKUP.split(answer)  # every second one is markup
    tokens = [(n, found) for n in range(0, len(pieces), 2) for found in TOKEN.finditer(pieces[n])]
    words = [html.unescape(found[0]).casefold() for _piece, found in tokens]
    covered = {
        start + offset
        for start in range(len(words))
        if tuple(words[start : start + PHRASE]) in shared
        for offset in range(PHRASE)
    }

    spans: dict[int, list[list[int]]] = {}  # by piece: where each passage starts and ends
    for place in sorted(covered):
        piece, found = tokens[place]
        if place - 1 in covered and tokens[place - 1][0] == piece:
            spans[piece][-1][1] = found.end()
        else:
            spans.setdefault(piece, []).append([found.start(), found.end()])
    for piece, passages in spans.items():
        for start, end in reversed(passages):
            text = pieces[piece]
            pieces[piece] = f"{text[:start]}<mark>{text[start:end]}</mark>{text[end:]}"
    return "".join(pieces)


# ---- Code ----


@cache
def shapes(code: str) -> Marks:
    """Runs of five nodes of a function's syntax, which has no names, numbers or comments."""
    try:
        waiting = getattr(ast.parse(code).body[0], "body", [])[::-1]
    except (SyntaxError, ValueError, IndexError, RecursionError):
        return set()

    tokens = []
    while waiting:
        node = waiting.pop()
        if not isinstance(node, ast.expr_context):
            tokens.append(type(node).__name__ + getattr(node, "attr", ""))
            waiting += list(ast.iter_child_nodes(node))[::-1]
    return runs_of(tokens, 5)


def are_alike(a: Marks, b: Marks) -> bool:
    return len(a & b) > SAME_CODE * len(a | b)


def in_code(entries: list[Entry]) -> Iterator[Group]:
    """One function often matches by chance. So all the long ones must, or one that is unusual."""
    solution = authorship.supplied()["solution"]
    supplied = Entry(Row(name=_("the supplied solution")), work=Work(code=solution))
    long_names = [name for name, code in solution.items() if len(shapes(code)) >= LONG]

    def shapes_of(entry: Entry, name: str) -> Marks:
        return shapes(entry.work.code.get(name, ""))

    @cache
    def whole(entry: Entry) -> Marks:
        return {(name, *shape) for name in long_names for shape in shapes_of(entry, name)}

    def is_unusual(entry: Entry, name: str) -> bool:
        own = shapes_of(entry, name)
        return len(own) >= VERY_LONG and len(own - shapes_of(supplied, name)) > VERY_LONG / 2

    def copied(a: Entry, b: Entry) -> list[str]:
        same = [name for name in long_names if are_alike(shapes_of(a, name), shapes_of(b, name))]
        if are_alike(whole(a), whole(b)) and len(whole(a)) >= 3 * LONG:
            return same
        return [name for name in same if is_unusual(a, name)]

    for group in connected([*entries, supplied], copied):
        names = [n for n in long_names if any(n in copied(a, b) for a, b in combinations(group, 2))]
        flag(group, ", ".join(names))
        texts = ("\n\n".join(entry.work.code.get(name, "") for name in names) for entry in group)
        yield Group(dict(zip(group, texts, strict=True)))
