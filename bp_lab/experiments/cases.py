"""From a sweep's arguments to a full set of settings for each combination."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from itertools import chain, count, product
from typing import Any

import numpy as np
import pandas as pd

from bp_lab.errors import LabError, suggestion
from bp_lab.language import _
from bp_lab.project.config import IN_CODE, Settings, check, output_of

Case = dict[str, Any]  # a value for every setting
SEQUENCE = list | tuple | range | np.ndarray | pd.Series | pd.Index
TRAINING = ["rate", "momentum", "epochs", "batch_size", "loss", "optimizer", "schedule"]
TRAINING += ["weight_decay", "hidden_rate", "goal", "tolerance", "min_epochs"]  # Config's fields


def baseline(s: Settings) -> Case:
    from_file = ["rate", "epochs", "batch_size", "loss", "optimizer", "schedule", "weight_decay"]
    from_file += ["hidden", "activation", "output", "init", "scaling", "seed"]
    unset = dict.fromkeys(TRAINING, 0) | {"code": "one_hot", "resplit": False}
    return unset | {name: getattr(s, name) for name in from_file}


def combinations(
    base: Case, methods: Mapping[str, Case] | None, changes: Case
) -> Iterator[tuple[Case, Case]]:
    """For each combination, the varied settings as a table shows them, and all the settings."""
    lists = {name: distinct(name, value) for name, value in changes.items() if varies(name, value)}
    for method, own in (methods or {}).items():
        for name, value in own.items():
            if name in lists:
                raise LabError('The method "{}" sets {}, which is also varied.', method, name)
            if varies(name, value):
                raise LabError('The method "{}" has a list for {}; give one value.', method, name)
    names = function_names(base | changes, *(methods or {}).values())
    deep = any(isinstance(size, tuple) for size in lists.get("hidden", []))
    for (method, own), *values in product((methods or {"": {}}).items(), *lists.values()):
        varied = dict(zip(lists, values, strict=True))
        case = base | changes | varied | own
        for name in case.keys() - base.keys():
            said = _('Unknown setting "{}".{} A sweep takes {}.')
            raise LabError(said.format(name, suggestion(name, base), ", ".join(base)))
        shown = {"method": method} if methods else {}
        for name, value in varied.items():
            value = "-".join(map(str, np.ravel(value))) if deep and name == "hidden" else value
            value = names[id(value)] if callable(value) else value
            shown["max_epochs" if name == "epochs" else name] = 0 if value is None else value
        yield shown, settled(case)


def function_names(*settings: Case) -> dict[int, str]:
    """By its id, what each function among the settings is called. No two have one name."""
    names: dict[int, str] = {}
    for name, value in (item for own in settings for item in own.items()):
        for function in filter(callable, value if varies(name, value) else [value]):
            first = called(function)
            numbered = chain([first], (f"{first} {n}" for n in count(2)))
            names.setdefault(
                id(function), next(new for new in numbered if new not in names.values())
            )
    return names


def called(function: Callable) -> str:
    if isinstance(function, partial):
        keywords = [f"{name}={value!r}" for name, value in function.keywords.items()]
        arguments = ", ".join([*map(repr, function.args), *keywords])
        return f"{called(function.func)}({arguments})"
    return getattr(function, "__name__", type(function).__name__).strip("<>")


def varies(name: str, value: Any) -> bool:
    return isinstance(value, SEQUENCE) and not (name == "hidden" and isinstance(value, tuple))


def distinct(name: str, values: Any) -> list:
    """A value that stands twice would give the same runs twice, so it counts once."""
    if not len(values):
        raise LabError("{} is an empty list.", name)
    plain = [tuple(value) if isinstance(value, list) else value for value in values]
    first_of: dict[Hashable, Any] = {}
    for value in plain:
        first_of.setdefault(hashable(value), value)
    return list(first_of.values())


def hashable(value: Any) -> Hashable:
    """An object that serves as a function, such as a dataclass, need not be."""
    return (id(value),) if callable(value) else value


def settled(case: Case) -> Case:
    """The settings, checked, with 0 for what is not set and the output by its name."""
    case = {name: 0 if value is None else value for name, value in case.items()}
    case["output"] = output_of(case["activation"], case["output"] or None)
    check(case, IN_CODE)
    return case
