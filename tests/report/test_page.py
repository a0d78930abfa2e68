"""The HTML in a real browser."""

from conftest import bp_lab, launch, needs_browser, small_lab
from playwright.sync_api import expect, sync_playwright

PLOT = """import bp_lab as lab, pandas as pd
lab.setup()
lab.panels().plot([1, 2])
lab.figure("line", "A rising line.")
lab.table("wide", "Wide.", pd.DataFrame([range(1000, 1020)]))"""
TEXT = "# Mine\n[See](#figure-line) $\\sqrt{x}$\n\n" + "Words.\n\n" * 60 + "$$" + "a+" * 40 + "b$$"


@needs_browser
def test_links_land_and_nothing_is_cut_off_on_a_phone(tmp_path):
    small_lab(tmp_path, TEXT, PLOT, "# After\n" + "Words.\n\n" * 60)
    bp_lab("report", cwd=tmp_path)
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 360, "height": 640})
        page.goto((tmp_path / "exported/report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.get_by_role("link", name="Figure 1").click()
        box = page.get_by_role("img", name="A rising line.").bounding_box()
        assert 0 <= box["y"] < 100 and 300 < box["width"] <= 360 - box["x"]
        assert (
            page.locator("msqrt").bounding_box()["width"]
            > 1.8 * page.locator("msqrt mi").bounding_box()["width"]
        )
        way_back = page.get_by_role("link", name="Contents")
        expect(way_back).to_be_in_viewport()
        way_back.click()
        expect(page.get_by_role("heading", name="Contents")).to_be_in_viewport()
        page.emulate_media(media="print")
        expect(way_back).to_be_hidden()
