"""A double click acts once on the screens that a script drives."""

import pytest
from playwright.sync_api import expect

from taxonomy.modes import create_mode
from tests.browser.reading.screen import box, nothing_wrong, saved_notes, showing, write
from tests.support.team import add_traces, draft
from tests.taxonomy.sorted_notes import write_notes

pytestmark = pytest.mark.once

DRAFTS = [draft(number) for number in range(4)]


def double_click(control, counts=(1, 2)):
    """Two clicks 150 ms apart, with times of their own so that a busy machine cannot stretch that.

    Some touch screens count each of the two as a first click.
    """
    page = control.page
    page.wait_for_timeout(400)  # so that they are no part of an earlier click
    control.hover()
    area = control.bounding_box()
    place = {"x": area["x"] + area["width"] / 2, "y": area["y"] + area["height"] / 2}
    session = page.context.new_cdp_session(page)
    start = page.evaluate("Date.now() / 1000") - 0.15
    for count, gap in zip(counts, (0, 0.15), strict=True):
        for kind in ("mousePressed", "mouseReleased"):
            event = {"type": kind, "button": "left", "clickCount": count, "timestamp": start + gap}
            session.send("Input.dispatchMouseEvent", event | place)


@pytest.mark.parametrize("counts", [(1, 2), (1, 1)])
def test_the_board_sorts_dismisses_and_undoes_one_note(lead, page_of, counts):
    notes = write_notes(lead, [f"Wrong price for plan {number}" for number in range(8)])
    create_mode(lead, "Price", "", notes[:2])
    page = page_of(lead, "modes/board")
    steps = [
        (page.locator(".current .chips [data-to]"), ["5", "3"]),
        (page.get_by_role("button", name="Move to Price"), ["4", "4"]),
        (page.get_by_role("button", name="Undo"), ["5", "3"]),
        (page.get_by_role("button", name="No fault"), ["4", "3"]),
    ]

    for control, sizes in steps:
        double_click(control, counts)
        page.wait_for_timeout(500)  # for a second change to show
        expect(page.locator("#modes .size")).to_have_text(sizes)


def test_enter_after_a_double_click_on_later_means_nothing_wrong(reading, lead):
    page = reading(DRAFTS)
    double_click(page.get_by_role("button", name="Later"))
    showing(page, "d-1")
    nothing_wrong(page)
    showing(page, "d-2")
    assert saved_notes(page, lead) == [("d-0", "later"), ("d-1", "fine")]


def test_later_does_not_keep_the_focus_on_a_touch_screen(lead, page_of):
    add_traces(lead, DRAFTS)
    page = page_of(lead, has_touch=True, is_mobile=True)
    page.get_by_role("button", name="Later").tap()
    showing(page, "d-1")
    page.keyboard.press("Enter")
    assert saved_notes(page, lead) == [("d-0", "later")]


def test_the_reading_screen_undoes_one_save_and_removes_one_note(reading):
    page = reading(DRAFTS)
    write(page, "Wrong price")
    showing(page, "d-1")
    write(page, "Rude")
    showing(page, "d-2")
    double_click(page.get_by_role("button", name="Undo"))
    showing(page, "d-1")

    for text in ("Curt", "Long", "Vague"):
        page.keyboard.press("Control+Enter")
        box(page).fill(text)
    double_click(page.locator("[data-faults] [data-remove]").last)
    assert page.locator("[data-faults] .words").all_inner_texts() == ["Rude", "Curt"]
