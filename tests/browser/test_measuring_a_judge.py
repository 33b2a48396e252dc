"""From 120 labelled drafts to two versions of a judge, their review, and a German slice."""

from playwright.sync_api import expect

from tests.judging import number_in, saying
from tests.team import draft

# Of the sealed drafts, 0 to 24 fail and 25 to 79 pass. The odd ones are German.
MISSED = {"one": {1, 3, 5, 7, 0, 2, 4, 6, 8, 10, 12}, "two": {1, 3, 5, 7}}
ACCUSED = {"one": {25, 26}, "two": {25, 26, 27, 28, 29}}


def label(n):
    fails = n < 25 or 80 <= n < 100
    return {
        "draft_id": f"d-{n}",
        "verdict": "fail" if fails else "pass",
        "reason": "The price is for another plan" if fails else "",
        "pile": "sealed" if n < 80 else "build",
        "question": "amounts",
        "question_text": "Does the cited passage support the number, for this customer?",
    }


def scripted(call):
    version, n = "two" if "Version two" in call.system else "one", number_in(call)
    flags = n in ACCUSED[version] or (n < 25 and n not in MISSED[version])
    return saying("FAIL" if flags else "PASS")


def test_a_lead_measures_revises_and_slices_a_judge(installation, provider, page):
    def click(name):
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()

    def sees(text):
        expect(page.locator("main")).to_contain_text(text)

    def save_and_measure(prompt):
        page.get_by_label("Instructions").fill(prompt)
        click("Save this version")
        click("Measure on the sealed pile")

    provider.script = scripted
    drafts = installation.write("drafts.jsonl", map(draft, range(120)))
    labels = installation.write("labels.jsonl", map(label, range(120)))
    installation.run("import", drafts)
    installation.run("labels", "import", labels, "-q", "amounts")
    page.goto(installation.serve())
    page.goto(f"{installation.url}/p/default/judges")
    click("Does the cited passage")
    click("Add a judge")
    page.get_by_label("Name", exact=True).fill("price")
    page.get_by_label("Model", exact=True).fill("openai:scripted")
    save_and_measure("Version one.")
    sees("It catches 14 of 25 real failures and wrongly accuses 2 of 55 good traces.")

    click("Reveal the sealed disagreements")
    page.wait_for_load_state()
    page.keyboard.press("1")
    sees("2 of 13")
    page.wait_for_load_state()
    page.keyboard.press("c")
    page.keyboard.type("Right for 1 seat")
    page.keyboard.press("Enter")
    page.keyboard.press("2")
    sees("3 of 13")
    page.wait_for_load_state()
    page.keyboard.press("ArrowLeft")
    sees("The label is wrong: Right for 1 seat")
    page.wait_for_load_state()
    page.keyboard.press("1")
    sees("3 of 13")
    click("price@1 on the sealed pile")
    sees("Judge wrong: 2 · Label wrong: 0")

    click("price@1")
    click("Write the next version")
    save_and_measure("Version two.")
    sees("It catches 21 of 25 real failures and wrongly accuses 5 of 55 good traces.")
    sees("written after the sealed pile's misses were revealed")

    click("Show")
    expect(page.locator("#slices tbody tr").first).to_contain_text("8 of 12")
    expect(page.locator("#slices tbody tr").first).to_contain_text("Does not meet the bar")
    expect(page.locator("#slices tbody tr").last).to_contain_text("13 of 13")

    click("Compare versions")
    sees("7 fixed, 0 broken of 25")
    expect(page.locator(".change .tag")).to_have_text(["Better", "No clear difference"])
    click("amounts")
    sees("Revealed the disagreements of price@1")
