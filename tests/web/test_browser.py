"""The page, driven in Chromium against a real `derive serve`."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PROBLEM = "X_i ~ Poisson(lambda)\ndata X = 1, 2, 6\nfind MLE"
SLOW = "X_i ~ Gamma(a, b)\n" + "".join(f"find Var[mean(X_i^{k})^3]\n" for k in range(2, 150))

pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="install Chromium: apt install chromium"
)
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-m", "derive", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, address):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda asked: asked.url.startswith((address, "data:", "blob:")) or faults.append(asked.url)
    )
    page.goto(address)
    yield page
    context.close()
    assert not faults


def test_solve_by_keyboard_then_copy_and_download(page):
    page.keyboard.insert_text(PROBLEM)
    expect(page.locator("#read")).to_contain_text("Poisson")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#result .boxed")).to_contain_text("=3")
    expect(page.locator("#result img")).to_be_visible()
    page.click("#fold")
    expect(page.locator("#result details .rows").first).to_be_hidden()
    page.click("#copy")
    expect(page.locator("#status")).to_contain_text("clipboard")
    assert r"\hat{\lambda} = \bar{x}" in page.evaluate("navigator.clipboard.readText()")
    with page.expect_download() as download:
        page.click("#download")
    assert "Poisson" in PdfReader(download.value.path()).pages[0].extract_text()


def test_every_example_runs(page):
    for example in page.locator("#examples button").all():
        with page.expect_response("**/run") as reply:
            example.click()
        assert not re.search("Unsolved|undecided", reply.value.json()["html"])


def test_check_marks_the_slip(page):
    page.get_by_role("button", name="Find the slip").click()
    expect(page.locator("#result .part-bad")).to_contain_text("Line 4 is wrong")


def test_hints_come_one_at_a_time(page):
    page.fill("#text", PROBLEM)
    for number in (1, 2):
        page.click("#hint")
        expect(page.locator("#result")).to_contain_text(f"Hint {number} of")
    expect(page.locator("#result .boxed")).to_have_count(0)


def test_an_error_points_at_its_place_and_the_text_survives_a_reload(page):
    typed = "# <b>😀</b>\nX_i ~ Poison(lambda)\nfind MLE"
    page.fill("#text", typed)
    page.click("#run")
    expect(page.locator("#error mark")).to_contain_text("Poison")
    selected = page.locator("#text").evaluate("box => box.value.slice(box.selectionStart, box.selectionEnd)")
    assert selected.startswith("Poison")
    page.reload()
    expect(page.locator("#text")).to_have_value(typed)


def test_an_uploaded_file_is_the_data(page):
    page.fill("#text", "X_i ~ Poisson(lambda)\nfind MLE")
    page.set_input_files("#file", {"name": "counts.csv", "mimeType": "text/csv", "buffer": b"x\n4\n10\n"})
    expect(page.locator("#text")).to_have_value(re.compile("data counts.csv"))
    page.click("#run")
    expect(page.locator("#result .boxed")).to_contain_text("=7")


def test_nothing_overflows_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("button", name="Normal MLE").click()
    expect(page.locator("#result .boxed").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_page_answers_during_a_slow_question_and_can_stop_it(page):
    page.fill("#text", SLOW)
    page.click("#run")
    page.fill("#text", PROBLEM)
    expect(page.locator("#read")).to_contain_text("Poisson")
    expect(page.locator("#status")).to_have_text("Working…")
    page.click("#stop")
    expect(page.locator("#stop")).to_be_hidden()
    page.click("#run")
    expect(page.locator("#result .boxed")).to_contain_text("=3")
