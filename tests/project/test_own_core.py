"""The lab folder's bp_core.py is the one that runs, as it is saved now."""

import pytest
from conftest import bp_lab
from jupyter_client.manager import start_new_kernel


@pytest.fixture
def run(tmp_path):
    """Runs a cell in a lab's kernel, and gives what it printed or the error it showed."""
    bp_lab("init", ".", cwd=tmp_path)
    manager, client = start_new_kernel(cwd=str(tmp_path / "notebooks"))

    def cell(code):
        texts = []

        def collect(message):
            texts.append(message["content"].get("text", ""))
            texts.extend(message["content"].get("traceback", []))

        client.execute_interactive(code, output_hook=collect, timeout=120)
        return "".join(texts)

    assert cell("import bp_core as bp\nimport bp_lab as lab\nlab.setup();") == ""
    yield cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def edit(core, old, new):
    text = core.read_text("utf-8")
    assert old in text
    core.write_text(text.replace(old, new), "utf-8")
    return 1 + text[: text.index(old)].count("\n")


def test_edits_count_at_once_and_a_broken_core_stops_every_cell(run, tmp_path):
    core, probe = tmp_path / "bp_core.py", "print(bp.sigmoid_slope(2), sigmoid_slope(2))"
    assert run("from bp_core import sigmoid_slope\n" + probe) == "-2 -2\n"
    edit(core, "a * (1 - a)", "a * (1 + a)")  # the same size, within the same second
    assert run(probe) == "6 6\n"

    line = edit(core, "a * (1 + a)", "a * (1 + * a)")
    for _again in range(2):
        shown = run(probe)
        assert "Python cannot read" in shown and "bp_core.py" in shown and str(line) in shown
        assert "6 6" not in shown
    assert run("lab.hint('sigmoid')").startswith("Hint 1")

    edit(core, "a * (1 + * a)", "a * (1 - a)")
    line = edit(core, "momentum * step -", "momentun * step -")
    shown = run("lab.sweep(lab.load(), rate=[0.1, 1, 10], runs=100)")
    shown = shown.split("\r")[-1]  # a slow machine draws a progress bar first, and wipes it
    assert shown.startswith(f"LabError: bp_core.py, line {line}, in update: NameError")
    assert shown.endswith("step = momentun * step - rate * gradient")


def test_an_edit_to_a_helper_counts_too_and_reaches_the_workers(run, tmp_path):
    (tmp_path / "brake.py").write_text("def held(step): return step", "utf-8")
    edit(
        tmp_path / "bp_core.py", "import numpy as np", "import numpy as np\nfrom brake import held"
    )
    edit(tmp_path / "bp_core.py", "return w + step,", "return w + held(step),")
    cell = "h = lab.sweep(lab.load(), 300, epochs=300).history\nprint(h.loss.nunique() > 300)"
    assert run(cell).endswith("True\n")
    edit(tmp_path / "brake.py", "return step", "return 0 * step")
    assert run(cell).endswith("False\n")


def test_a_blank_or_wrong_core_gets_one_line_that_points_to_the_check(run, tmp_path):
    edit(tmp_path / "bp_core.py", "return a * (1 - a)", "raise NotImplementedError")
    for cell in "bp.sigmoid_slope(1)", "lab.sweep(lab.load())", "lab.playground()":
        (line,) = run(cell).splitlines()
        assert "sigmoid_slope in bp_core.py is still blank. Run lab.check()" in line
    assert run("lab.setup();").startswith("Next, write sigmoid_slope")
    edit(tmp_path / "bp_core.py", "raise NotImplementedError", "return a")
    assert run("lab.setup();").endswith("can be trusted. Run lab.check().\n")
