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
    core, probe = tmp_path / "bp_core.py", "print(bp.tanh_slope(2), tanh_slope(2))"
    assert run("from bp_core import tanh_slope\n" + probe) == "-3.0 -3.0\n"
    edit(core, "1.0 - a * a", "1.0 + a * a")  # the same size, within the same second
    assert run(probe) == "5.0 5.0\n"

    line = edit(core, "1.0 + a * a", "1.0 + * a")
    for _again in range(2):
        shown = run(probe)
        assert "SyntaxError" in shown and "bp_core.py" in shown and str(line) in shown
        assert "5.0" not in shown

    edit(core, "1.0 + * a", "1.0 - a * a")
    line = edit(core, "momentum * step -", "momentun * step -")
    shown = run("lab.sweep(lab.load(), rate=[0.1, 1, 10], runs=100)")
    shown = shown.split("\r")[-1]  # a slow machine draws a progress bar first, and wipes it
    assert shown.startswith(f"LabError: bp_core.py, line {line}, in update: NameError")
    assert shown.endswith("step = momentun * step - rate * gradient")
