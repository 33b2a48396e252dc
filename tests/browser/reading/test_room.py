"""What a person needs to see has room, on a phone and in a wide window."""

import pytest
from playwright.sync_api import expect

from taxonomy.modes import create_mode
from tests.support.team import add_traces, draft
from tests.taxonomy.sorted_notes import write_notes

pytestmark = pytest.mark.once

PHONE = {"width": 390, "height": 720}
CUT_SHORT = (
    "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.innerText)"
)


def test_a_phone_shows_a_long_note_with_its_suggested_modes(lead, page_of):
    notes = write_notes(lead, ["The price is wrong. " * 40, "Wrong price", "Rude", "Price is old"])
    create_mode(lead, "Wrong price", "", [notes[1]])
    create_mode(lead, "Rude tone", "", [notes[2]])
    page = page_of(lead, "modes/board")
    page.set_viewport_size(PHONE)
    page.reload()

    expect(page.locator(".current .words")).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".current .chips")).to_contain_text("Wrong price")
    expect(page.locator(".current .chips")).to_be_in_viewport(ratio=0.99)


def test_a_phone_shows_the_whole_heading_and_progress(lead, question, page_of):
    add_traces(lead, map(draft, range(124)))
    page = page_of(lead, f"questions/{question.pk}/label")
    page.set_viewport_size(PHONE | {"width": 320})  # as tight as 390 px with the time left shown
    page.locator("#note").fill("A reason")
    expect(page.locator("[data-status]")).to_have_text("Not saved yet")

    assert page.locator(".screen-top > *").evaluate_all(CUT_SHORT) == []


@pytest.mark.parametrize(("length", "lines"), [(19, 1), (36, 1), (60, 2)])
def test_the_trace_list_shows_ids_to_their_end(lead, page_of, length, lines):
    add_traces(lead, [draft(number, id=str(number).rjust(length, "x")) for number in range(2)])
    page = page_of(lead, "traces")

    assert page.locator("td.name").evaluate_all(CUT_SHORT) == []
    assert page.locator("td.name a").first.evaluate("id => id.getClientRects().length") == lines
