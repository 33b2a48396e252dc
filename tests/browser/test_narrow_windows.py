"""Long names, addresses and reasons on a phone."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.team import draft

pytestmark = pytest.mark.once

LONG = "See https://example.test/" + "a" * 90
PHONE = {"width": 390, "height": 800}
TOO_WIDE = """frames => [document.documentElement, ...document.querySelectorAll(frames)]
    .filter(each => each.scrollWidth > each.clientWidth).map(each => each.className || 'page')"""
LENGTHEN = """text => document.querySelectorAll('main :is(h1, h2, p, td:not(.number), .check)')
    .forEach(each => each.append(' ' + text))"""
# A full page may have a table of figures that scrolls, in a frame that has a name and takes keys.
MUST_FIT = ".tabs, .scroll:not([aria-label][tabindex])"
# The wordiest cell of a row stands for its name or reason. The others hold dates, tags and figures.
LENGTHEN_PROSE = """text => {
    const wordiest = row => [...row.querySelectorAll('td:not(.number, .nowrap, .id)')]
        .sort((a, b) => b.innerText.length - a.innerText.length)[0];
    const cells = [...document.querySelectorAll('main tbody tr')].map(wordiest);
    for (const each of [...document.querySelectorAll('main :is(h1, h2, p, .check)'), ...cells])
        each?.append(' ' + text);
}"""
BUTTONS_OFF_THE_SIDE = """() => [...document.querySelectorAll('main :is(button, .button)')]
    .filter(each => each.getBoundingClientRect().right > innerWidth).map(each => each.innerText)"""
LINKS = "links => links.map(a => a.href.split('#')[0])"


def test_nothing_scrolls_sideways_however_long_the_words(installation, page):
    records = [draft(n, id=f"{LONG}-{n}", input=LONG, sent="No.") for n in range(3)]
    installation.run("import", installation.write("drafts.jsonl", records), "-p", "drafts")
    page.goto(installation.serve())
    page.set_viewport_size(PHONE)

    for path in ("", "traces", "traces/2?sort=edited&at=2", "import", "export", "audit", "modes"):
        assert page.goto(f"{installation.url}/p/drafts/{path}").ok
        page.evaluate(LENGTHEN, LONG)
        assert page.evaluate(TOO_WIDE, ".tabs, .scroll") == [], path


def one_page_of_each_kind(page, home):
    """Follows a project's links, and yields each kind of address while its page is open."""
    waiting, kinds = [home], set()
    while waiting:
        url = waiting.pop(0)
        kind = re.sub(r"\d+", "N", urlsplit(url).path)
        if kind in kinds or not url.startswith(home):
            continue
        kinds.add(kind)
        headers = page.request.get(url).headers
        is_download = "attachment" in headers.get("content-disposition", "")
        if is_download or not headers["content-type"].startswith("text/html"):
            continue
        assert page.goto(url).ok, url
        page.locator("[hx-trigger=load].htmx-request").first.wait_for(state="detached")
        waiting += page.eval_on_selector_all("a[href]", LINKS)
        yield kind.removeprefix(urlsplit(home).path)


def test_the_demos_full_pages_fit_a_phone_and_keep_their_buttons_on_it(installation, page):
    page.goto(installation.serve("--demo"))
    page.set_viewport_size(PHONE)

    kinds, faults = set(), []
    for kind in one_page_of_each_kind(page, f"{installation.url}/p/demo/"):
        kinds.add(kind)
        page.evaluate(LENGTHEN_PROSE, LONG)
        if found := page.evaluate(TOO_WIDE, MUST_FIT) + page.evaluate(BUTTONS_OFF_THE_SIDE):
            faults.append(f"{page.url}: {found}")

    assert not faults, "\n".join(faults)
    assert {"judges/N", "results/N", "questions/N/compare", "questions/N/labels"} <= kinds
    assert {"evals/runs/N", "evals/compare", "production", "production/monitors/N"} <= kinds


def test_a_long_reason_leaves_the_buttons_of_a_review_on_the_screen(installation, page):
    page.goto(installation.serve("--demo"))
    page.goto(f"{installation.url}/p/demo/judges")
    page.get_by_role("link", name="Build pile's misses").first.click()
    reason = page.locator(".strip .columns p").first
    reason.evaluate("(reason, text) => reason.append(text)", f" {LONG} and so on." * 30)

    for size in (PHONE, {"width": 1280, "height": 640}):
        page.set_viewport_size(size)
        for name in ("The judge is wrong", "Only comment"):
            expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("link", name="Next")).to_be_in_viewport(ratio=1)

    page.set_viewport_size(PHONE)
    page.keyboard.press("c")
    comment = page.get_by_label("Comment").bounding_box()
    buttons = page.locator(".strip > .row").bounding_box()
    assert comment["y"] + comment["height"] <= buttons["y"]
