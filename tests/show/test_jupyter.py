"""The playground, and an edited core, in JupyterLab in a real browser."""

import os
import re
import subprocess
import sys

import psutil
import pytest
from conftest import bp_lab, launch, needs_browser, small_lab
from playwright.sync_api import expect, sync_playwright

from bp_lab.project import config
from bp_lab.show.playground import Playground

expect.set_options(timeout=60_000)


@pytest.fixture
def open_notebook(tmp_path):
    """Opens a notebook of a new Chinese lab folder, served by `bp-lab notebooks`."""
    bp_lab("init", ".", "--language", "zh", cwd=tmp_path)
    settings = tmp_path / "jupyter"
    settings.mkdir()
    offline = 'c.LabApp.news_url = None\nc.LabApp.extension_manager = "readonly"\n'
    offline += 'c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"\n'
    (settings / "jupyter_lab_config.py").write_text(
        offline + "c.LabApp.open_browser = False", "utf-8"
    )
    command = [sys.executable, "-m", "bp_lab", "notebooks"]
    environment = os.environ | {"JUPYTER_CONFIG_DIR": str(settings)}
    server = psutil.Popen(command, env=environment, stderr=subprocess.PIPE, encoding="utf-8")
    try:
        found = (
            re.search(r"(http://127.0.0.1:\d+)\S*(\?token=\w+)", line) for line in server.stderr
        )
        address = next(filter(None, found))
        with sync_playwright() as playwright:
            browser = launch(playwright)
            page = browser.new_page(viewport={"width": 1400, "height": 1200})

            def visit(name):
                page.goto(f"{address[1]}/lab/tree/notebooks/{name}{address[2]}")
                expect(page.get_by_text("| Idle")).to_be_visible()
                return page

            yield visit
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()


def run_cell(page, index):
    page.locator(".jp-CodeCell .cm-content").nth(index).click()
    page.keyboard.press("Control+Enter")


@needs_browser
def test_moving_a_control_changes_the_figure(open_notebook):
    page = open_notebook("playground.ipynb")
    run_cell(page, 0)
    picture = page.locator("img.widget-image")
    expect(picture).to_be_visible()
    before, source = picture.screenshot(), picture.get_attribute("src")
    page.locator(".widget-slider", has_text="学习率").locator(".noUi-handle").press("ArrowRight")
    expect(page.locator("pre", has_text="# lab.toml")).to_contain_text("rate = 1\n")
    expect(picture).not_to_have_attribute("src", source)
    assert picture.screenshot() != before


@needs_browser
def test_a_saved_edit_to_the_core_runs_without_a_restart(open_notebook, tmp_path):
    cell = "h = lab.sweep(lab.load(), 300, epochs=200).history\n"
    cell += "print('moved', h.groupby('run').loss.nunique().max() > 1)"
    small_lab(tmp_path, "import bp_lab as lab\nlab.setup();", cell)
    page = open_notebook("01_mine.ipynb")
    run_cell(page, 0)
    run_cell(page, 1)
    expect(page.get_by_text("moved True")).to_be_visible()
    core = tmp_path / "bp_core.py"
    core.write_text(core.read_text("utf-8").replace("w + step,", "w + 0 * step,"), "utf-8")
    run_cell(page, 1)
    expect(page.get_by_text("moved False")).to_be_visible()


def test_the_playgrounds_lines_are_valid_settings_and_every_choice_redraws():
    ground = Playground()
    chosen = {
        "data": "xor",
        "hidden": 2,
        "activation": "tanh",
        "momentum": 0.5,
        "seed": 4,
        "epoch": 0,
    }
    for name, value in chosen.items():
        before = ground.picture.value
        ground.controls[name].value = value
        assert ground.picture.value != before
    s = config.parse(re.sub("<[^>]*>", "", ground.lines.value))
    assert (s.hidden, s.activation, s.momentum, s.seed) == (2, "tanh", 0.5, 4)
