"""What a user waits for: commands, chapters, export formats, tuning and the playground."""

import re
import sys
import tempfile
from itertools import cycle
from pathlib import Path

from measuring import command, timed

import bp_lab as lab
from bp_lab.show import theme
from bp_lab.show.playground import Playground

BP_LAB = [sys.executable, "-m", "bp_lab"]


def rows():
    yield ["Action", "Seconds", "Peak (MB)"]
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        command([*BP_LAB, "init", root])
        seconds, output, peak = command([*BP_LAB, "report"], root)
        yield ["`bp-lab report`: every chapter and format", f"{seconds:.1f}", f"{peak:.0f}"]
        for chapter, seconds in sorted(re.findall(r"\] (\w+) \((.*) s\)", output)):
            yield [f"… notebook {chapter}, two at a time", seconds, ""]
        for text, label in [
            ('language = "zh"', "`bp-lab report`, in Chinese"),
            ("chapters = [0, 1, 2, 3, 4, 5, 9]", "`bp-lab report`, required chapters"),
            ("quick = true", "`bp-lab report --quick`"),
        ]:
            (root / "lab.toml").write_text(text, "utf-8")
            seconds, _, peak = command([*BP_LAB, "report"], root)
            yield [label, f"{seconds:.1f}", f"{peak:.0f}"]
        (root / "lab.toml").write_text("rat = 1", "utf-8")
        yield ["A mistake in `lab.toml`", f"{command([*BP_LAB, 'report'], root, 1)[0]:.1f}", ""]
    yield ["`bp-lab --help`", f"{command([*BP_LAB, '--help'])[0]:.1f}", ""]

    iris = lab.load("iris")
    ((seconds, _),) = timed(lambda: lab.tune(iris.features, iris.labels))
    yield ["`lab.tune` on all of Iris", f"{seconds:.2f}", ""]
    theme.apply()
    controls = Playground().controls
    for name in "rate", "epoch":
        values = cycle(controls[name].options)
        ((seconds, _),) = timed(lambda c=controls[name], v=values: setattr(c, "value", next(v)))
        yield [f"Playground redraw after a change of {name}", f"{seconds:.2f}", ""]
