"""What a user waits for: commands, chapters, export formats, tuning and the playground."""

import contextlib
import io
import re
import sys
import tempfile
from itertools import cycle
from pathlib import Path

from measuring import command, timed

import bp_lab as lab
from bp_lab.report import build, chapters, formats, word
from bp_lab.report.execute import Kernels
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
        yield from each_format(root)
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


def each_format(root):
    s, work, place = lab.Settings(), root / "work", root / "notebooks"
    notebooks = build.prepare(chapters.chosen(root, s), "en", iris=True)
    with Kernels(root, s, 2) as kernels, contextlib.redirect_stdout(io.StringIO()):
        kernels.run(notebooks)
    work.mkdir()
    build.write(work, root, s, lab.load("iris"), notebooks)
    writers = {
        "PDF": lambda: formats.write_pdf(work, place),
        "HTML": lambda: formats.write_html(work, place),
        "Word": lambda: word.write_word(work, place, "en", ""),
    }
    for name, (seconds, _) in zip(writers, timed(*writers.values(), repeats=1), strict=True):
        yield [f"… writing {name}, alone", f"{seconds:.1f}", ""]
