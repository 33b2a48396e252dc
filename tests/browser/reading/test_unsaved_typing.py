"""Leaving a page asks first if that would drop typing."""

import pytest
from playwright.sync_api import expect

from tests.support.coding import read_round
from tests.support.team import add_traces, draft

pytestmark = pytest.mark.once


def questions_asked(page):
    """Returns a list that grows each time the browser asks. The person always chooses to stay."""
    asked = []

    def stay(dialog):
        asked.append(dialog.type)
        dialog.dismiss()

    page.on("dialog", stay)
    return asked


def test_a_typed_definition_outlives_a_link_and_undo_and_is_saved_unasked(lead, page_of):
    read_round(lead, 4, ["Wrong price", "Rude tone"])
    page = page_of(lead, "modes/FM-1")
    asked = questions_asked(page)
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("Definition").fill("Quotes another plan's price.")
    assert asked == []

    for role, name in (("link", "Traces"), ("button", "Undo that")):
        with page.expect_event("dialog"):
            page.get_by_role(role, name=name, exact=True).click(no_wait_after=True)
        expect(page.get_by_label("Definition")).to_have_value("Quotes another plan's price.")

    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".definition")).to_contain_text("Quotes another plan's price.")
    page.get_by_role("link", name="Traces", exact=True).click()
    page.wait_for_url("**/traces")
    assert asked == ["beforeunload"] * 2


def test_undo_names_the_change_that_it_takes_back(lead, page_of):
    read_round(lead, 4, ["Wrong price", "Rude tone"])
    said = "Your last change: Created FM-2 Rude tone with 1 note"
    page = page_of(lead, "modes/FM-1")
    expect(page.get_by_role("button", name="Undo that")).to_have_accessible_description(said)
    page.goto("modes/board")
    expect(page.get_by_role("status")).to_have_text(said)


def test_the_reading_screen_keeps_a_draft_and_asks_nothing(lead, page_of):
    add_traces(lead, [draft(0)])
    page = page_of(lead)
    asked = questions_asked(page)
    page.locator("#note").fill("Half a thought")
    page.reload()
    expect(page.locator("#note")).to_have_value("Half a thought")
    assert asked == []
