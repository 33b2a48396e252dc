import json
import re

from playwright.sync_api import expect

from tests.support.team import draft

NOTES = [
    "Quotes the Starter price to a Pro customer",
    "Quotes the Starter price, but the customer is on Pro",
    "Ignores the second question",
    "The second question is ignored",
]


def showing(page, trace_id):
    expect(page.locator("[data-trace-id]")).to_have_attribute("data-trace-id", trace_id)
    page.wait_for_load_state()  # the keys work once the scripts are there


def click(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def test_a_lead_goes_from_a_file_to_a_measured_judge(installation, provider, page):
    page.goto(installation.serve())
    page.get_by_label("Project name").fill("Support drafts")
    click(page, "Create project")

    # 1. Import
    click(page, "Import traces")
    page.locator("[name=file]").set_input_files(installation.write("d.jsonl", map(draft, range(8))))
    page.get_by_role("button", name="Import traces").click()
    expect(page.get_by_text("8 traces added")).to_be_visible()

    # 2. Read
    page.get_by_role("navigation").get_by_role("link", name="Read").click()
    for number in range(8):
        showing(page, f"d-{number}")
        if number < len(NOTES):
            page.keyboard.type(NOTES[number])
            page.keyboard.press("Enter")
        else:
            page.wait_for_timeout(300)  # any sooner, it would count as a double click
            click(page, "Save and next")
    expect(page.locator("[data-status]")).to_have_text("Saved")

    # 3. Failure modes
    click(page, "Sort the notes")
    click(page, "Suggested groups")
    click(page, "Group by wording")
    expect(page.get_by_text("Grouped by wording alone")).to_be_visible()
    page.get_by_label("Name of this group").first.fill("Wrong price")
    click(page, "Accept 2 notes")
    click(page, "Accept all")
    expect(page.get_by_role("row", name="Wrong price")).to_contain_text("2 of 8")

    # 4. Label
    click(page, "Wrong price")
    click(page, "Label for a judge")
    page.get_by_label("Question").fill("Is the price right?")
    click(page, "Start labelling")
    for number in range(8):
        showing(page, f"d-{number}")
        page.wait_for_timeout(300)  # any sooner, the key would count as the last one doubled
        page.keyboard.press("f" if number < 4 else "p")
        if number < 4:
            page.keyboard.type("The price is for another plan")
            page.keyboard.press("Enter")
    expect(page.locator("[data-status]")).to_have_text("Saved")
    click(page, "Go to the piles")
    click(page, "Preview the piles")
    click(page, "Split into piles")
    expect(page.get_by_text("The build pile has 4 traces, the sealed pile 4")).to_be_visible()

    # 5. Judge
    provider.script = lambda call: {"critique": "Looks right.", "quote": None, "verdict": "PASS"}
    click(page, "Add a judge")
    page.get_by_label("Name").fill("price")
    page.get_by_label("Model", exact=True).fill("anthropic:scripted")
    click(page, "Save this version")
    click(page, "Measure on the sealed pile")
    # A rate over two labels would give their verdicts away.
    expect(page.get_by_role("heading", name="Too few real failures to show")).to_be_visible()
    expect(page.get_by_role("heading", name="Too few good traces to show")).to_be_visible()
    assert not re.search("Looks right|accuracy", page.content())

    # 6. Disagreements
    click(page, "Reveal the sealed disagreements")
    expect(page.locator(".strip")).to_contain_text("The price is for another plan")
    expect(page.locator(".strip")).to_contain_text("Looks right.")
    page.wait_for_load_state()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text("2 of 2")).to_be_visible()

    # 7. Export
    page.goto(f"{installation.url}/p/support-drafts/export")
    exported = {}
    for what in ("Traces", "Notes", "Modes", "Labels", "Verdicts"):
        with page.expect_download() as download:
            click(page, f"{what} as JSON Lines")
        exported[what] = list(map(json.loads, download.value.path().read_bytes().splitlines()))
    assert [len(rows) for rows in exported.values()] == [8, 8, 2, 8, 4]
    assert [note["note"] for note in exported["Notes"]] == NOTES + [""] * 4
    assert [label["verdict"] for label in exported["Labels"]] == ["fail"] * 4 + ["pass"] * 4
