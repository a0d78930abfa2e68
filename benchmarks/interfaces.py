"""What a user waits for: builds, rebuilds, commands, tuning and the playground."""

import re
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import nbformat
from measuring import command, made_up, timed

import bp_lab as lab
from bp_lab.project import folder
from bp_lab.show import theme
from bp_lab.show.playground import Playground

BP_LAB = [sys.executable, "-m", "bp_lab"]
REQUIRED = 'chapters = "assignment"'
OWN_CODE = {
    "… as an exercise, with the supplied core": {},
    "… with a textbook's `np.dot`, `np.mean` and squares": {
        "A[i].T @ delta / N": "np.dot(np.transpose(A[i]), delta) / delta.shape[0]",
        "delta.sum(axis=0) / N": "np.mean(delta, axis=0)",
        "A[i] @ W[i]": "A[i].dot(W[i])",
        "np.sum(miss * miss) / (2 * len(T))": "0.5 * np.mean(np.sum(miss**2, axis=1))",
    },
    "… with code that cannot be stacked": {"A = [X]": "A = [X] if W[0][0, 0] < np.inf else []"},
}


def row(label, arguments, root=None, status=0):
    seconds, _, peak = command([*BP_LAB, *arguments], root, status)
    return [label, f"{seconds:.1f}", f"{peak:.0f}" if seconds > 1 else ""]


def add_cell(root, cell):
    (path,) = root.glob("notebooks/04_*.ipynb")
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(cell)
    nbformat.write(notebook, path)


def builds(root):
    seconds, output, peak = command([*BP_LAB, "report"], root)
    yield ["`bp-lab report`: the assignment, in every format", f"{seconds:.1f}", f"{peak:.0f}"]
    for chapter, seconds in sorted(re.findall(r"\] (\w+) \((.*) s\)", output)):
        yield [f"… notebook {chapter}, two at a time", seconds, ""]
    add_cell(root, nbformat.v4.new_markdown_cell("One more sentence."))
    yield row("Again, after a change of Markdown", ["report"], root)
    add_cell(root, nbformat.v4.new_code_cell("len(data.y)"))
    yield row("Again, after a change of code in notebook 04", ["report"], root)
    made_up(5_000).to_csv(root / "table.csv", index=False)
    large = f'{REQUIRED}\ndata = "table.csv"'
    for text, label in [
        ("chapters = []", "With `--full`"),
        (f'{REQUIRED}\nlanguage = "zh"', "The assignment in Chinese"),
        (f"{REQUIRED}\nquick = true", "… with `--quick`"),
        (f"{REQUIRED}\nbatch_size = 1", "… with `batch_size = 1`"),
        (large, "… on 5,000 rows of 20 features"),
    ]:
        (root / "lab.toml").write_text(text, "utf-8")
        yield row(label, ["report", "--fresh"], root)
    (root / "lab.toml").write_text(REQUIRED, "utf-8")
    (root / folder.EXERCISE).touch()
    source = (root / "bp_core.py").read_text("utf-8")
    for label, edits in OWN_CODE.items():
        own = source
        for old, new in edits.items():
            assert old in own
            own = own.replace(old, new)
        (root / "bp_core.py").write_text(own, "utf-8")
        yield row(label, ["report"], root)


def rows():
    yield ["Action", "Seconds", "Peak (MB)"]
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        command([*BP_LAB, "init", root])
        yield from builds(root)
        yield row("`bp-lab check`", ["check"], root)
        (root / "lab.toml").write_text("rat = 1", "utf-8")
        yield row("A mistake in `lab.toml`", ["report"], root, 1)
    yield row("`bp-lab --help`", ["--help"])

    for name in "iris", "digits":
        data = lab.load(name)
        ((seconds, _),) = timed(lambda data=data: lab.tune(data.features, data.labels))
        yield [f"`lab.tune` on all of {name}", f"{seconds:.2f}", ""]
    theme.apply()
    controls = Playground().controls
    for name, values in ("rate", [0.1, 0.2, 0.3, 1, 2]), ("epoch", [10, 200, 500]):
        turns = cycle(values)
        ((seconds, _),) = timed(lambda c=controls[name], v=turns: setattr(c, "value", next(v)))
        yield [f"Playground redraw after a change of {name}", f"{seconds:.2f}", ""]
