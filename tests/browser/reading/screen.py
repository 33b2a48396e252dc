"""What a person does and sees on the reading screen."""

from playwright.sync_api import expect

from annotate.notes import notes_of


def showing(page, trace_id):
    expect(page.locator("[data-trace-id]")).to_have_attribute("data-trace-id", trace_id)
    page.wait_for_load_state("domcontentloaded")  # the first trace shows before its keys work


def box(page):
    return page.locator("textarea[name=note]")


def status(page):
    return page.locator("[data-status]")


def write(page, text):
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def nothing_wrong(page):
    page.wait_for_timeout(300)
    page.keyboard.press("Enter")


def command(page, *keys):
    for key in ("Escape", *keys):
        page.keyboard.press(key)


def saved_notes(page, member):
    expect(status(page)).to_have_text("Saved")
    return [(note.trace.external_id, note.text or note.outcome) for note in notes_of(member)]


def highlighted(page):
    return page.evaluate("[...CSS.highlights.get('pin') ?? []].join()")
