"""Judging one function by its results, and naming the slip that would give the same ones."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import combinations
from typing import Any

import numpy as np
from numpy.random import default_rng

from bp_lab.checking.steps import SAID, STEPS, Case, cases, extremes, solution
from bp_lab.language import _
from bp_lab.project import authorship
from bp_lab.project.trials import Raised, Wrong, at, attempt

FAILS = object()  # the outcome of a call that raises


def agree(a: Any, b: Any) -> bool:
    """Whether a result is the expected b, in its numbers, its shape and its kind."""
    if a is FAILS or b is FAILS:
        return a is b
    if isinstance(b, list | tuple):
        return isinstance(a, list | tuple) and len(a) == len(b) and all(map(agree, a, b))
    if np.ndim(b) and type(a) is not np.ndarray:
        return False
    floor = 1e-6 if np.asarray(b).dtype == np.float32 else 1e-12
    try:
        return np.shape(a) == np.shape(b) and np.allclose(a, b, 1e-5, floor, equal_nan=True)
    except (TypeError, ValueError):
        return False


def outcome(function: Callable, case: Case, guard: Callable = attempt) -> Any:
    try:
        return guard(function, *deepcopy(case).values())
    except Exception:
        return FAILS


def quietly(function: Callable, *arguments: Any) -> Any:
    with np.errstate(all="ignore"):
        return function(*arguments)


def judge(name: str, function: Callable) -> None:
    """Raises Wrong, with all that is known, unless the function gives the right results."""
    usual = list(cases(name))
    for number, case in enumerate([*usual, *quietly(list, extremes(name))]):
        given = deepcopy(case)
        held = list(arrays(given))
        try:
            found = attempt(function, *given.values())
        except Raised as error:
            slips = diagnosis(name, function, usual) or error.advice
            raise Wrong("\n".join([error.complaint, *map(likely, slips), *shown(case)])) from None
        expected = outcome(getattr(solution(), name), case, quietly)
        changed = [n for (n, a), (_n, b) in zip(held, arrays(case), strict=True) if not agree(a, b)]
        if not agree(found, expected):
            slips = diagnosis(name, function, usual) if number < len(usual) else [too_far(found)]
            lines = [*map(likely, slips), *shown(case), *difference(name, expected, found)]
        elif changed:
            slip = _(
                "The input {name} is changed in place, but the caller still needs it. Make a new"
                " array: a = a + b, not a += b."
            )
            lines = [likely(slip.format(name=changed[0]))]
        else:
            continue
        said = _("{name} is not right yet; see {equations} in notebook 00.")
        line = getattr(getattr(function, "__code__", None), "co_firstlineno", None)
        head = at(line, said.format(name=name, equations=STEPS[name]["equations"]))
        raise Wrong("\n".join([head, *lines, where_ideas_belong()]))


def where_ideas_belong() -> str:
    return _(
        "If this is an idea of your own, such as Xavier's weights or Nesterov's momentum, give it a"
        " new name and keep this function as the equations have it. notebooks/own_ideas.ipynb"
        " shows how."
    )


def likely(slip: str) -> str:
    return _("Likely slip: {slip}").format(slip=slip)


def too_far(found: Any) -> str:
    if all(np.isfinite(array).all() for _name, array in arrays({"": found})):
        return _("Large numbers are clipped. That hides what too large a learning rate does.")
    return _("This overflows for large numbers, and gives nan. Keep to the equation's own form.")


def with_slips(name: str, slips: tuple[list[str], ...]) -> Callable | None:
    """The supplied function with these edits, if they can all be made."""
    source, names = authorship.supplied()["solution"][name], vars(solution()).copy()
    for _said, *edits in slips:
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            if old not in source:
                return None
            source = source.replace(old, new)
    exec(source, names)
    return names[name]


def diagnosis(name: str, function: Callable, examples: list[Case]) -> list[str]:
    """The slip, or else the two, with which the supplied function does what this one does."""
    found = [outcome(function, case) for case in examples]
    if all(result is FAILS or result is None for result in found):
        return []
    for count in 1, 2:
        for slips in combinations(STEPS[name]["slips"], count):
            model = with_slips(name, slips)
            pairs = zip(found, examples, strict=True)
            if model and all(agree(own, outcome(model, case, quietly)) for own, case in pairs):
                return list(dict.fromkeys(_(SAID[slip[0]]) for slip in slips))
    if name == "random_layer":
        again, other = (outcome(function, examples[0] | {"rng": default_rng(n)}) for n in (0, 1))
        if found[0] is not FAILS and (agree(found[0], other) or not agree(found[0], again)):
            return [_("The numbers do not come from rng. Draw every one of them from it.")]
    return []


def arrays(values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The arrays and numbers among some values, also in lists, each with its name."""
    for name, value in values.items():
        if type(value) in (list, tuple):
            yield from arrays({f"{name}[{i}]": part for i, part in enumerate(value)})
        elif isinstance(value, np.ndarray | np.number | int | float):
            yield name, value


def line(name: str, value: Any) -> str:
    plain = type(value) is np.ndarray or isinstance(value, float)
    text = np.array2string(np.array(value), precision=4, threshold=60) if plain else repr(value)
    return f"    {name} = " + text[:600].replace("\n", "\n" + " " * (len(name) + 7))


def shown(case: Case) -> list[str]:
    return [_("It was given:"), *(line(*item) for item in arrays(case))]


def difference(name: str, expected: Any, found: Any) -> list[str]:
    """The first part of the result that is wrong, beside what it should be."""
    results = STEPS[name]["results"]
    if len(results) == 1:
        expected, found = (expected,), (found,) if found is not None else None
    if not isinstance(found, list | tuple) or len(found) != len(expected):
        said = _("It should end with `return {names}`, but it returns:")
        return [said.format(names=", ".join(results)), f"    {found!r:.300}"]
    parts = zip(results, expected, found, strict=True)
    return next(compared(name, right, own) for name, right, own in parts if not agree(own, right))


def compared(name: str, right: Any, own: Any) -> list[str]:
    if isinstance(right, list | tuple):
        if not isinstance(own, list | tuple) or len(own) != len(right):
            said = _("{name} should be a list of {count} arrays, but it is:")
            return [said.format(name=name, count=len(right)), f"    {own!r:.300}"]
        i = next(i for i in range(len(right)) if not agree(own[i], right[i]))
        return compared(f"{name}[{i}]", right[i], own[i])
    lines = [_("Expected:"), line(name, right), _("Actual:"), line(name, own)]
    if np.ndim(right) and isinstance(own, list | np.matrix):
        lines.append(likely(_("It should be a plain NumPy array: use np.array.")))
    return lines
