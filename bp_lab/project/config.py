"""lab.toml: every key with its default, its meaning and its check."""

import datetime
import inspect
import json
import math
import os
import re
import tomllib
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

from bp_lab.errors import LabError, suggestion
from bp_lab.language import _, later
from bp_lab.language.decoding import as_saved
from bp_lab.project import authorship, folder, releases

BUNDLED = "iris", "wine", "breast_cancer", "digits"
SCALINGS = "zscore", "minmax", "centre", "common", "whiten", "none"
SCHEDULES = "constant", "adaptive", "dynamic"
ACTIVATIONS = "sigmoid", "tanh", "relu"
OUTPUTS = "auto", "sigmoid", "tanh", "softmax", "linear"
LOSSES = "squared", "cross_entropy"
OPTIMIZERS = "sgd", "adam"
ARGUMENTS = {  # of the core's functions that a student may write others like
    "constant": ["epoch"],
    "update": ["w", "step", "gradient", "rate", "momentum"],
    "random_layer": ["inputs", "units", "rng"],
}
SPLITS = "auto", "first", "random"
LANGUAGES = "en", "zh"
FILE_KEYS = "test_data", "label", "drop", "sheet", "encoding"  # they describe the file in `data`
CHOICES = *SCALINGS, *SCHEDULES, *ACTIVATIONS, *OUTPUTS, *LOSSES, *OPTIMIZERS, *SPLITS, *LANGUAGES
# No result depends on these.
LOOKS = ["title", "name", "student_number", "course", "teacher", "date", "school", "logo", "cover"]
LOOKS += ["template", "headings", "chapters", "format"]
PATH_KEYS = "data", "test_data", "logo", "template"
HEADINGS = {
    "aims": "# Aims",
    "principles": "# Principles",
    "method": "# Method",
    "experiments": later("# Experiments and results"),
    "conclusions": "# Analysis and conclusions",
    "references": "# References",
    "appendix": "# Appendix",
}
HANDOVER = "BP_LAB_SETTINGS"  # how `bp-lab report` passes its settings to the notebooks
FORMAT = 2  # of lab folders; format 1 had no mark
ASSIGNMENT = "assignment"  # as `chapters`: all the numbered notebooks, but for the supplied extras
USUAL_RATES = 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000
DRAFT_RUNS, DRAFT_EPOCHS = 3, 200

# TOML wants quotes round a label such as 班级. Strings and comments are matched only to be skipped.
BARE_LABEL = re.compile(r""""(?:\\.|[^"\\\n])*"|'[^'\n]*'|#.*|([\w-]+)(?= *=)""")


class Check(NamedTuple):
    """A test of a setting's value, and what a value that fails should have been."""

    accepts: Callable[[Any], bool]
    expected: str
    details: tuple = ()  # these fill the {} of `expected`


def as_list(value: Any) -> list:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def is_list_of(value: Any, types: set[type]) -> bool:
    return isinstance(value, list | tuple) and set(map(type, value)) <= types


def whole(least: int, most: int) -> Check:
    def accepts(value: Any) -> bool:
        is_whole = isinstance(value, Integral) and type(value) is not bool
        return is_whole and least <= value <= most

    return Check(accepts, later("a whole number from {} to {}"), (least, most))


def layer_sizes(most: int) -> Check:
    def accepts(value: Any) -> bool:
        return bool(as_list(value)) and all(map(whole(1, most).accepts, as_list(value)))

    expected = later("a whole number from 1 to {}, or a list of them such as [10, 3]")
    return Check(accepts, expected, (most,))


def real(expected: str, valid: Callable[[float], bool]) -> Check:
    def accepts(value: Any) -> bool:
        is_real = isinstance(value, Real) and type(value) is not bool
        return is_real and math.isfinite(value) and valid(value)

    return Check(accepts, expected)


def one_of(*choices: Any) -> Check:
    listed = ", ".join(map(str, choices))
    return Check(lambda value: value in choices, later("one of {}"), (listed,))


def in_table(table: str, *choices: str) -> Check:
    """One of these, or a name in this table of the student's core."""

    def accepts(value: Any) -> bool:
        return value in choices or value in list(names_in_core().get(table, ()))

    return one_of(*choices)._replace(accepts=accepts)


def function_like(example: str, *choices: str) -> Check:
    """One of these, or a function that the student has added to the core, by its name."""

    def accepts(value: Any) -> bool:
        if not isinstance(value, str):
            return False
        if value in choices:
            return True
        is_added = value not in authorship.supplied()["core"]
        return is_added and takes_arguments_of(example, names_in_core().get(value))

    expected = later("one of {}, or a function in bp_core.py that takes ({})")
    return Check(accepts, expected, (", ".join(choices), ", ".join(ARGUMENTS[example])))


def or_any_function_like(example: str, by_name: Check) -> Check:
    """Code can give the function itself."""

    def accepts(value: Any) -> bool:
        return takes_arguments_of(example, value) or by_name.accepts(value)

    return Check(accepts, later("one of {}, or a function that takes ({})"), by_name.details)


def takes_arguments_of(example: str, function: Any) -> bool:
    try:
        inspect.signature(function).bind(*ARGUMENTS[example])
    except (TypeError, ValueError):
        return False
    return True


def names_in_core() -> dict[str, Any]:
    from bp_lab.project.trials import loaded_core  # not above: it needs NumPy

    return vars(loaded_core())


def key(default: Any, check: Check, meaning: str = "", section: str = "") -> Any:
    about = {"check": check, "meaning": meaning, "section": section}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=about, hash=False)
    return field(default=default, metadata=about, hash=not isinstance(default, tuple))


TEXT = Check(lambda value: isinstance(value, str), later("text in quotes"))
FLAG = Check(lambda value: isinstance(value, bool), later("true or false"))
COLUMNS = Check(
    lambda value: all(map(TEXT.accepts, as_list(value))),
    later('a column name or a list of them, such as ["c1"]'),
)
CHAPTERS = Check(
    lambda value: value == ASSIGNMENT or is_list_of(value, {int, str}),
    later('"assignment", or a list of notebook numbers such as [0, 1, 2, 9]'),
)
RATE = real(later("a number from 1e-9 to 1e9"), lambda value: 1e-9 <= value <= 1e9)
RATES = Check(
    lambda value: 0 < len(as_list(value)) <= 100 and all(map(RATE.accepts, as_list(value))),
    later("a list of up to 100 rates above 0, such as [0.1, 1, 10]"),
)
LABELLED = Check(
    lambda value: isinstance(value, dict) and all(map(TEXT.accepts, value.values())),
    later('labels with their text, such as { "Class" = "2A" }'),
)
RENAMED = Check(
    lambda value: LABELLED.accepts(value) and value.keys() <= HEADINGS.keys(),
    later('like {{ aims = "Purpose" }}, with names from {}'),
    (", ".join(HEADINGS),),
)
SCHEDULE = function_like("constant", *SCHEDULES)
OPTIMIZER = function_like("update", *OPTIMIZERS)
FRACTION = real(later("a number between 0 and 1"), lambda value: 0 < value < 1)
NOT_NEGATIVE = real(later("a number that is not negative"), lambda value: value >= 0)


@dataclass(frozen=True)
class Settings:
    format: int = key(FORMAT, whole(1, FORMAT), later("of this lab folder; leave it as it is"))

    title: str = key("", TEXT, later("empty: the standard title"), later("Cover"))
    name: str = key("", TEXT, later("empty fields are left off the cover"))
    student_number: str = key("", TEXT)
    course: str = key("", TEXT)
    teacher: str = key("", TEXT)
    date: str = key("", TEXT)
    school: str = key("", TEXT)
    logo: str = key("", TEXT, later("a picture file"))
    cover: Any = key({}, LABELLED, later('further fields, such as { "Class" = "2A" }'))
    template: str = key("", TEXT, later("the teacher's .docx, with fields such as {{name}}"))

    language: str = key("en", one_of(*LANGUAGES), "en, zh", later("Report"))
    chapters: Any = key((), CHAPTERS, later('"assignment"; [] for all; or such as [0, 2, 9]'))
    headings: Any = key({}, RENAMED, later('your own, such as { aims = "Purpose" }'))
    quick: bool = key(False, FLAG, later("true: a draft with few runs and epochs"))

    data: str = key("iris", TEXT, later("a file; or wine, breast_cancer, digits"), later("Data"))
    test_data: str = key("", TEXT, later("a second file, if the data came already split"))
    label: Any = key("", COLUMNS, later("the class column; unnamed columns are c1, c2, ..."))
    drop: Any = key((), COLUMNS, later("columns to leave out"))
    sheet: str = key("", TEXT, later("the worksheet, if a workbook has several"))
    encoding: str = key("", TEXT, later("only if the text is misread"))
    split: str = key("auto", one_of(*SPLITS), "auto, first, random")
    train_fraction: float = key(0.5, FRACTION, later("the share of each class that trains"))
    scaling: str = key("zscore", one_of(*SCALINGS), ", ".join(SCALINGS))

    seed: int = key(0, whole(0, 2**63 - 1), later("try your student number"), later("Training"))
    runs: int = key(10, whole(2, 1000), later("independent runs of each experiment"))
    hidden: Any = key(10, layer_sizes(1000), later("hidden units; [10, 3] is two layers"))
    activation: str = key("sigmoid", in_table("ACTIVATIONS", *ACTIVATIONS), ", ".join(ACTIVATIONS))
    output: str = key("auto", in_table("ACTIVATIONS", *OUTPUTS), ", ".join(OUTPUTS))
    loss: str = key("squared", in_table("LOSSES", *LOSSES), ", ".join(LOSSES))
    init: str = key(
        "uniform", function_like("random_layer", "uniform"), later("uniform, or your own")
    )
    optimizer: str = key("sgd", OPTIMIZER, later("sgd, adam, or your own"))
    rate: float = key(0.5, RATE)
    rates: Any = key(USUAL_RATES, RATES, later("to compare"))
    momentum: float = key(0.9, FRACTION, later("for the repeat; the baseline has none"))
    epochs: int = key(1000, whole(1, 1_000_000))
    batch_size: int = key(0, whole(0, 100_000), later("0: all samples at once; 1: online"))
    schedule: str = key("constant", SCHEDULE, ", ".join(SCHEDULES))
    weight_decay: float = key(0.0, NOT_NEGATIVE)
    target: float = key(
        95,
        real(later("a number above 0, at most 100"), lambda value: 0 < value <= 100),
        later("speed is the epochs taken to reach this training accuracy (%)"),
    )

    def __post_init__(self) -> None:
        check(vars(self))
        if isinstance(self.hidden, list):  # in a sweep, a list would be varied
            object.__setattr__(self, "hidden", tuple(self.hidden))
        object.__setattr__(self, "rates", sorted(set(as_list(self.rates))))  # so a sweep varies it

    @property
    def kinds(self) -> dict[str, str]:
        """The activation, the output and any initialiser, as bp.Network.random takes them."""
        kinds = {"activation": self.activation, "output": output_of(self.activation, self.output)}
        return kinds if self.init == "uniform" else kinds | {"init": self.init}

    def to_toml(self) -> str:
        """These settings as a commented lab.toml, in the current language."""
        lines = []
        for item in fields(self):
            meaning, section = item.metadata["meaning"], item.metadata["section"]
            if section:
                lines += ["", f"# ---- {_(section)} ----"]
            line = f"{item.name} = {spelt(getattr(self, item.name))}"
            lines.append(f"{line:<24}  # {_(meaning)}" if meaning else line)
        return "\n".join(lines) + "\n"


CHECKS = {item.name: item.metadata["check"] for item in fields(Settings)}
# Code may set more than lab.toml has, and go further.
IN_CODE = CHECKS | {
    "hidden": layer_sizes(10**6),
    "rate": real(later("a number above 0"), lambda value: value > 0),
    "momentum": real(later("below 1, and not negative"), lambda value: 0 <= value < 1),
    "schedule": or_any_function_like("constant", SCHEDULE),
    "optimizer": or_any_function_like("update", OPTIMIZER),
    "code": one_of("one_hot", "single", "pair"),
    "init": or_any_function_like(
        "random_layer", function_like("random_layer", "uniform", "normal")
    ),
    "resplit": one_of(False, True),
    "dtype": one_of("float32", "float64"),
    "runs": whole(1, 10**6),
    "validation": real(later("below 1, and not negative"), lambda value: 0 <= value < 1),
    **dict.fromkeys(["epochs", "min_epochs", "batch_size"], whole(0, 10**9)),
    **dict.fromkeys(["hidden_rate", "goal", "tolerance"], NOT_NEGATIVE),
}


def check(values: dict[str, Any], checks: dict[str, Check] = CHECKS) -> None:
    """Raises LabError for a wrong setting, be it of lab.toml, a sweep or the estimator."""
    for name, value in values.items():
        accepts, expected, details = checks[name]
        if not accepts(value):
            expected = _(expected).format(*details) if details else _(expected)
            near = suggestion(value, CHOICES) if isinstance(value, str) else ""
            raise LabError("{} must be {}, not {}.{}", name, expected, spelt(value), near)
    output = output_of(values.get("activation", ""), values.get("output"))
    if values.get("loss") == "cross_entropy" and output not in ("sigmoid", "softmax"):
        raise LabError('loss "cross_entropy" needs output = "sigmoid" or "softmax".')
    if (output, values.get("loss")) == ("softmax", "squared"):
        raise LabError('output "softmax" needs loss = "cross_entropy".')


def behind_results(s: Settings) -> dict[str, Any]:
    """The settings on which the numbers depend, as JSON keeps them. Files go by name alone."""
    values = {name: value for name, value in vars(s).items() if name not in (*LOOKS, "language")}
    files = {name: Path(values[name]).name for name in PATH_KEYS if name in values}
    return json.loads(json.dumps(values | files))


def output_of(activation: str, output: str | None) -> str:
    usual = "tanh" if activation == "tanh" else "sigmoid"
    return usual if output in (None, "auto") else str(output)


def spelt(value: Any) -> str:
    if isinstance(value, dict) and value:
        return "{ " + ", ".join(f"{spelt(k)} = {spelt(v)}" for k, v in value.items()) + " }"
    if callable(value):
        return getattr(value, "__name__", repr(value))
    return json.dumps(value, ensure_ascii=False, default=str)


def quoted(match: re.Match) -> str:
    return match[0] if match[1] is None or match[1].isascii() else f'"{match[1]}"'


def as_meant(value: Any, name: str, default: Any) -> Any:
    """Quotes round a number, none round a student number, and capitals in a choice do no harm."""
    if isinstance(value, str) and not isinstance(default, str):
        with suppress(ValueError):
            return json.loads(value.lower()) if name not in ("drop", "cover") else value
    if default == "" and type(value) in (int, datetime.date):
        return str(value)
    is_choice = default in CHOICES and isinstance(value, str) and value.lower() in CHOICES
    return value.lower() if is_choice or name == "data" and str(value).lower() in BUNDLED else value


def parse(source: str, seed_from_number: bool = False) -> Settings:
    return Settings(**values_in(source, seed_from_number))


def values_in(source: str, seed_from_number: bool = False) -> dict[str, Any]:
    try:
        values = tomllib.loads(BARE_LABEL.sub(quoted, source))
    except tomllib.TOMLDecodeError as error:
        keys = re.findall(r"(?m)^\s*(\w+)\s*=", source)
        if twice := [name for name in keys if keys.count(name) > 1]:
            raise LabError("{} is set twice. Delete one of its lines.", twice[0]) from None
        told = _('{}. Put text in straight quotes, as in name = "...", and write paths with /.')
        raise LabError(told.format(error)) from None
    if type(values.get("format")) is int and values["format"] > FORMAT:
        raise LabError("this lab folder was made by a later bp-lab. Install that one.")
    defaults = vars(Settings())
    for name, value in values.items():
        if name in ("cover", "headings") and isinstance(value, dict):
            astray = (value.keys() & defaults.keys()) - HEADINGS.keys()
            if astray and re.search(rf"(?m)^\s*\[{name}]", source):
                raise LabError("{} stands in [{}]. Move that part to the end.", min(astray), name)
            values[name] = {label: str(text) for label, text in value.items()}
        elif isinstance(value, dict):
            raise LabError("the keys stand on their own; remove the line [{}].", name)
        if name not in defaults:
            raise LabError('unknown key "{}".{}', name, suggestion(name, defaults))
        values[name] = as_meant(values[name], name, defaults[name])
        if name in PATH_KEYS and set(str(value)) & set("\b\t\n\f\r"):
            raise LabError("{} has a backslash in it. Write paths with /.", name)
    if seed_from_number:
        values.setdefault("seed", seed_of(str(values.get("student_number", ""))))
    return values


def seed_of(student_number: str) -> int:
    text = student_number.strip() or "0"
    return int(text) if text.isdecimal() and len(text) < 19 else zlib.crc32(text.encode())


def language_of(root: Path) -> str:
    """The lab's language, found even if lab.toml has a mistake to tell of in it."""
    path = root / "lab.toml"
    content = path.read_bytes().replace(b"\0", b"") if path.is_file() else b""
    return "zh" if re.search(rb"(?im)^[^#\w\n]*language *= *\W*zh", content) else "en"


def text_of(root: Path) -> str:
    path = root / "lab.toml"
    return as_saved(path.read_bytes(), _("the file")) if path.is_file() else ""


def read(root: Path, **overrides: Any) -> Settings:
    """The folder's lab.toml, with the overrides applied and data files given by full path."""
    try:
        stored = parse(text_of(root), releases.seeds_by_student_number(root))
    except LabError as error:
        raise LabError("lab.toml: {}", error) from None
    stored = replace(stored, **anchored(vars(stored), root))
    require_core_for(stored, root)
    overrides = anchored(overrides, Path.cwd())
    if stored.data not in (overrides.get("data", stored.data), Settings.data):
        stored = replace(stored, **{name: getattr(Settings, name) for name in FILE_KEYS})
    chosen = replace(stored, **overrides)
    if chosen.quick:
        runs, epochs = min(chosen.runs, DRAFT_RUNS), min(chosen.epochs, DRAFT_EPOCHS)
        return replace(chosen, runs=runs, epochs=epochs)
    return chosen


def require_core_for(s: Settings, root: Path) -> None:
    if s.optimizer not in OPTIMIZERS or s.init != "uniform":
        releases.require_own_rules(releases.of_core(root))


def anchored(values: dict[str, Any], root: Path) -> dict[str, Any]:
    files = [name for name in PATH_KEYS if values.get(name, "") not in ("", *BUNDLED)]
    return values | {name: str(root / Path(values[name]).expanduser()) for name in files}


def settings() -> Settings:
    """The settings in force: lab.toml as it is now, or those of the report being built."""
    handed = os.environ.get(HANDOVER)
    if handed:
        return parse(handed)
    releases.require_current(folder.current(), notebooks=False)
    return read(folder.current())
