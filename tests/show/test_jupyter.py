"""The playground, and an edited core, in JupyterLab in a real browser."""

import html
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from conftest import bp_lab, launch, needs_browser, small_lab
from playwright.sync_api import expect, sync_playwright

import bp_lab as lab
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
def test_every_control_of_the_playground(open_notebook):
    page = open_notebook("playground.ipynb")
    run_cell(page, 0)
    picture, lines = page.locator("img.widget-image"), page.locator(".bp-playground pre")
    still = page.locator(".jp-RenderedImage img")
    expect(picture).to_be_visible()
    expect(still).to_be_hidden()

    def control(name):
        return page.locator(".widget-inline-hbox", has=page.get_by_text(name, exact=True))

    def changes(action, line):
        source = picture.get_attribute("src")
        action()
        expect(lines).to_contain_text(line)
        expect(picture).not_to_have_attribute("src", source)

    def typing(name, value):
        field = control(name).locator(".widget-readout, input")
        return lambda: (field.fill(value), field.press("Enter"))

    def choosing(name, value):
        return lambda: control(name).locator("select").select_option(label=value)

    changes(typing("学习率", "0.37"), "rate = 0.37\n")
    changes(typing("动量", "0.8"), "momentum = 0.8\n")
    changes(typing("隐层单元数", "4"), "hidden = 4\n")
    changes(typing("第二隐层", "3"), "hidden = [4, 3]")
    changes(typing("随机种子", "7"), "seed = 7")
    changes(choosing("激活函数", "relu"), 'activation = "relu"')
    changes(choosing("输出", "softmax"), 'loss = "cross_entropy"')
    changes(choosing("损失", "squared"), 'output = "auto"')
    changes(choosing("学习率策略", "adaptive"), "报告中没有这次运行")
    changes(choosing("更新规则", "adam"), 'optimizer = "adam"')

    track = control("轮次").locator(".slider-container").bounding_box()
    assert track["width"] > 500
    control("轮次").locator(".noUi-handle").hover()
    page.mouse.down()
    changes(lambda: page.mouse.move(track["x"] + 0.55 * track["width"], track["y"]), "epochs = 5")
    page.mouse.up()
    changes(choosing("数据", "异或"), "报告中没有这次运行")

    page.keyboard.press("Control+s")
    expect(page.locator(".jp-mod-dirty")).to_have_count(0)
    page.keyboard.press("Escape")
    page.get_by_role("menuitem", name="Kernel").click()
    page.get_by_text("Restart Kernel…").click()
    page.locator(".jp-Dialog .jp-mod-accept").click()
    page.wait_for_timeout(2000)
    page.reload()
    expect(still).to_be_visible()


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


@pytest.mark.parametrize(("momentum", "notebook"), [(0, "03"), (0.9, "05")])
def test_the_playgrounds_lines_give_its_run_in_the_report(momentum, notebook):
    ground = Playground()
    Path("lab.toml").write_text("broken", "utf-8")  # it keeps the settings that it began with
    chosen = {"rate": 0.1, "momentum": momentum, "hidden": 3, "seed": 4, "epoch": 300}
    for name, value in chosen.items():
        ground.controls[name].value = value
    text = html.unescape(re.sub("<[^>]*>", "", ground.lines.value))
    s, shown = config.parse(text), ground.chosen()
    del shown["epoch"]
    study = lab.sweep(lab.load("iris"), 2, defaults=s, momentum=s.momentum * (notebook == "05"))
    assert f"in notebook {notebook}" in text
    assert study.runs.final_loss[0] == ground.scene(**shown).fit.loss[300]


def test_the_things_to_try_do_happen():
    ground = Playground()

    def accuracy(**values):
        for name, value in values.items():
            ground.controls[name].value = value
        chosen = {name: value for name, value in ground.chosen().items() if name != "epoch"}
        return ground.scene(**chosen).fit.accuracy[-1]

    assert accuracy(data="moons") > 0.95  # no straight line does so well
    assert {accuracy(data="xor", seed=seed) == 1 for seed in range(30)} == {True, False}
    assert accuracy(hidden=1) < 1
