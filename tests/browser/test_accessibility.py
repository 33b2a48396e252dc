"""axe-core, on every kind of page that links lead to from the demo project."""

import re
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe

LINKS = "links => links.filter(a => !a.closest('[hidden]')).map(a => a.href.split('#')[0])"
OPTIONS = {"resultTypes": ["violations"], "preload": False}
# Only the colours differ in the dark, and a whole run takes seconds.
RULES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
ONE_PAGE_OF_EACH_KIND = re.compile(r"\d+")


def serious_faults(page):
    for scheme, rules in RULES.items():
        page.emulate_media(color_scheme=scheme)
        for fault in Axe().run(page, options=OPTIONS | rules).response["violations"]:
            if fault["impact"] in ("serious", "critical"):
                yield f"{page.url}, {scheme}: {fault['id']} at {fault['nodes'][0]['html'][:200]}"


@pytest.mark.once
def test_no_page_has_a_serious_fault_in_light_or_dark(installation, page):
    page.goto(installation.serve("--demo"))
    page.goto(f"{installation.url}/p/demo/read/rounds")
    page.get_by_role("button", name="Start the round").click()

    waiting = [f"{installation.url}/p/demo/read", f"{installation.url}/p/demo/read/rounds/1"]
    kinds, faults = set(), []
    while waiting:
        url = waiting.pop(0)
        kind = ONE_PAGE_OF_EACH_KIND.sub("N", urlsplit(url).path)
        if kind in kinds or not url.startswith(f"{installation.url}/"):
            continue
        kinds.add(kind)
        response = page.request.get(url)
        if not response.ok:
            faults.append(f"{url} answers {response.status}")
            continue
        is_download = "attachment" in response.headers.get("content-disposition", "")
        if is_download or not response.headers["content-type"].startswith("text/html"):
            continue
        page.goto(url)
        waiting += page.eval_on_selector_all("a[href]", LINKS)
        faults += serious_faults(page)

    for path, keys in (("read", ["Escape", "?"]), ("modes/board", ["t", "?"])):
        page.goto(f"{installation.url}/p/demo/{path}")
        for key in keys:
            page.keyboard.press(key)
        page.locator(":popover-open").wait_for()
        faults += serious_faults(page)

    page.context.clear_cookies()
    page.goto(f"{installation.url}/sign-in")
    faults += serious_faults(page)
    assert not faults, "\n".join(faults)
    assert {"/p/demo/modes", "/p/demo/read/notes/N", "/p/demo/questions/N/label"} <= kinds
