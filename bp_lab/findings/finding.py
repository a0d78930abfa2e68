"""A finding is those of the sentences in sentences.toml that its facts bear out, and its words."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from bp_lab import language
from bp_lab.language import WORDS, _, later
from bp_lab.language.prose import FIELD, Values, fill, joined, listed

SENTENCES = tomllib.loads(Path(__file__).with_name("sentences.toml").read_text("utf-8"))
ONE = re.compile(r"( 1 (?:epoch|run|feature|test sample))s\b")
CHANGES = {-1: later("cut"), 0: later("took"), 1: later("raised")}
PHRASES = WORDS["phrases"]


class Sentence(NamedTuple):
    places: list[str]
    explains: bool
    text: str  # Markdown, in the current language


Finding = list[Sentence]
Facts = Mapping[str, Any]


def tell(name: str, where: str = "", known: Facts | None = None, /, **facts: Any) -> Finding:
    """The sentences under this name that hold. `where` names further places for them all.

    Each of `facts` must be one that they use. Of those that are `known`, they use what they need.
    """
    unknown = facts.keys() - facts_used(name)
    if unknown:
        raise KeyError(f"no sentence of {name} uses {sorted(unknown)}")
    facts = {**(known or {}), **facts}
    missing = facts_used(name) - facts.keys()
    if missing:
        raise KeyError(f"the sentences of {name} need {sorted(missing)}")

    found = []
    for places, when, text in SENTENCES[name]:
        conditions = [word for word in when.split() if word != "why"]
        if all(holds(condition, facts) for condition in conditions):
            filled = ONE.sub(r"\1", fill(_(text), facts))
            everywhere = f"{places} {where}" if text != "¶" else places
            found.append(Sentence(everywhere.split(), "why" in when.split(), filled))
    return found


@cache
def facts_used(name: str) -> set[str]:
    used = set()
    for _places, when, text in SENTENCES[name]:
        used |= {word.lstrip("!") for word in when.split()} | set(FIELD.findall(text))
    return used - {"why"}


def holds(condition: str, facts: Facts) -> bool:
    if condition.startswith("!"):
        return not facts[condition[1:]]
    return bool(facts[condition])


def worded(finding: Finding, place: str, explain: bool = True) -> str:
    """The paragraphs that stand in this place."""
    said = [s.text for s in finding if place in s.places and (explain or not s.explains)]
    headings = [s.text for s in finding if "heading" in s.places and place == "conclusion"]
    paragraphs = groupby(headings[:1] + said if said else [], "¶".__eq__)
    return "\n\n".join(joined(texts) for is_break, texts in paragraphs if not is_break)


def phrase(name: str, value: Any) -> str:
    if name == "hidden" and isinstance(value, tuple):
        name, value = ("layers", list(value)) if len(value) > 1 else (name, value[0])
    general = PHRASES.get(name, f"{name} = {{}}")
    words = PHRASES.get(f"{name} {value}".removesuffix(".0"), general)
    return Values().format(_(words), "ReLU" if value == "relu" else value)


def series(phrases: Iterable[str], mark: str = "、") -> str:
    """Chinese joins nouns with "and", but phrases with a mark alone."""
    return mark.join(phrases) if language.current == "zh" else listed(phrases, most=99)


def span(errors: Iterable[float]) -> str:
    low, *higher = dict.fromkeys(f"{error:.2f}%" for error in sorted(errors))
    return _("{} to {}").format(low, higher[-1]) if higher else low


def change(before: float, after: float, spec: str = ".2f") -> str:
    """The verb for a change between two numbers, as they are printed."""
    before, after = float(format(before, spec)), float(format(after, spec))
    return _(CHANGES[(after > before) - (after < before)])
