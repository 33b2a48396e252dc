"""Several notes on one trace, and the slips that pins and keys must not cause."""

from playwright.sync_api import expect

from annotate.notes import notes_of
from tests.browser.reading.screen import box, command, saved_notes, showing, status, write
from tests.support.team import draft

DRAFTS = [draft(number) for number in range(4)]


def another(page, text):
    page.keyboard.type(text)
    page.keyboard.press("Control+Enter")


def listed(page):
    return page.locator("[data-faults] .words")


def select_first_word(page, part):
    page.locator(f"[data-part={part}]").dblclick(position={"x": 10, "y": 10})


def test_further_notes_outlive_a_reload_an_outage_and_a_second_tab(reading, lead):
    page = reading(DRAFTS)
    another(page, 'Why "costs 9"?')
    select_first_word(page, "input")
    expect(page.locator("[data-pin]")).to_contain_text("What")
    another(page, "Unclear")
    page.keyboard.type("Cur")
    page.reload()
    expect(listed(page)).to_have_text(['Why "costs 9"?', "Unclear"])

    page.context.set_offline(True)
    write(page, "t")
    page.get_by_role("button", name="Back", exact=True).click()
    page.get_by_role("button", name="Curt").click()
    write(page, " tone")
    expect(status(page)).to_have_text("2 not saved yet")
    page.context.set_offline(False)
    saved_notes(page, lead)
    assert [(note.position, note.text, note.pin.get("quote")) for note in notes_of(lead)] == [
        (1, 'Why "costs 9"?', "costs 9"),
        (2, "Unclear", "What"),
        (3, "Curt tone", None),
    ]

    other = page.context.new_page()
    other.goto(f"read?trace={notes_of(lead)[0].trace_id}")
    expect(listed(other)).to_have_text(["Unclear", "Curt tone"])
    another(other, "")
    write(other, "No greeting")
    saved_notes(other, lead)
    other.close()

    command(page, "b", "a")
    page.get_by_role("button", name="Remove fault 2").click()
    write(page, "Too long")
    texts = [text for _, text in saved_notes(page, lead)]
    assert texts[1:] == ["Curt tone", "No greeting", "Too long"]
    command(page, "z")
    texts = [text for _, text in saved_notes(page, lead)]
    assert sorted(texts[1:]) == ["Curt tone", "No greeting", "Unclear"]


def test_pins_and_keys_do_nothing_that_was_not_meant(reading, lead):
    page = reading(DRAFTS)
    pin = page.locator("[data-pin]")
    select_first_word(page, "input")
    expect(pin).to_contain_text("What")
    page.keyboard.press("Control+c")
    expect(pin).to_be_hidden()

    page.get_by_role("button", name="Pin the selected words").click()
    page.wait_for_timeout(300)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Say what is wrong there")).to_be_visible()
    page.keyboard.type("Unclear")
    select_first_word(page, "output")
    expect(page.get_by_role("button", name="Pin the selected words")).to_be_visible()
    expect(pin).to_contain_text("What")
    box(page).press("Enter")

    showing(page, "d-1")
    command(page, "l")
    showing(page, "d-2")
    command(page, "b", "b", "b")
    showing(page, "d-0")
    expect(box(page)).to_have_value("Unclear")
    assert saved_notes(page, lead) == [("d-0", "Unclear"), ("d-1", "later")]
    page.get_by_role("link", name="1 for later").click()
    showing(page, "d-1")
