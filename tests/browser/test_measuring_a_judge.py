"""From labelled files to measured judges, with no terminal."""

import pytest
from playwright.sync_api import expect

from tests.support.judging import number_in, saying
from tests.support.keys import enter_sends_a_form
from tests.support.snapshots import FOUR_CHECKS, LABELLED, TWO_JUDGES, knowing_the_codes
from tests.support.team import draft

# Of the sealed drafts, 0 to 24 fail and 25 to 79 pass. The odd ones are German.
MISSED = {"one": {1, 3, 5, 7, 0, 2, 4, 6, 8, 10, 12}, "two": {1, 3, 5, 7}}
ACCUSED = {"one": {25, 26}, "two": {25, 26, 27, 28, 29}}

# The same key once more, just as the next trace appears.
DOUBLED_KEY = """addEventListener("DOMContentLoaded", () => document.body.dispatchEvent(
    new KeyboardEvent("keydown", {key: "1", bubbles: true})))"""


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


class Lead:
    """Someone with a browser and no terminal, in a project that they have just made."""

    def __init__(self, installation, page):
        self.page = page
        page.goto(installation.serve())
        page.get_by_label("Project name").fill("Drafts")
        self.click("Create project")
        self.project = f"{installation.url}/p/drafts"

    def click(self, name):
        by_role = self.page.get_by_role
        by_role("button", name=name).or_(by_role("link", name=name)).first.click()

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(text)

    def imports(self, file, what, question=None):
        self.page.goto(f"{self.project}/import")
        self.page.locator("[name=file]").set_input_files(file)
        if question:
            with self.page.expect_response(lambda response: response.request.method == "GET"):
                self.page.locator("[name=question]").select_option(label="A new question…")
            self.page.wait_for_load_state("networkidle")
            self.page.get_by_label("The new question").fill(question)
        self.page.get_by_role("button", name=f"Import {what}").click()
        self.sees(f"{what} added")

    def rules(self, key):
        """After a look at the trace: a key that comes sooner is taken for a doubled one."""
        self.page.wait_for_load_state()
        self.page.wait_for_timeout(300)
        self.page.keyboard.press(key)


@pytest.fixture
def person(installation, provider, page):
    return Lead(installation, page)


def test_a_lead_measures_revises_and_slices_a_judge(installation, provider, page, person):
    click, sees = person.click, person.sees

    def save_and_measure(prompt):
        page.get_by_label("Instructions").fill(prompt)
        click("Save this version")
        page.get_by_text("The bar to meet").click()
        assert not enter_sends_a_form(page.get_by_label("Real failures caught (TPR)"))
        click("Measure on the sealed pile")

    provider.script = scripted
    drafts = installation.write("drafts.jsonl", map(draft, range(120)))
    labels = installation.write("labels.jsonl", map(label, range(120)))
    person.imports(drafts, "traces")
    person.imports(labels, "labels")
    page.goto(f"{person.project}/judges")
    click("Does the cited passage")
    click("Add a judge")
    page.get_by_label("Name", exact=True).fill("price")
    page.get_by_label("Model", exact=True).fill("openai:scripted")
    save_and_measure("Version one.")
    sees("It catches 14 of 25 real failures and wrongly accuses 2 of 55 good traces.")

    click("Reveal the sealed disagreements")
    page.wait_for_load_state()
    page.add_init_script(DOUBLED_KEY)
    person.rules("1")
    sees("2 of 13")
    page.wait_for_load_state()
    page.keyboard.press("c")
    page.keyboard.type("Right for 1 seat")
    page.keyboard.press("Enter")
    person.rules("2")
    sees("3 of 13")
    page.wait_for_load_state()
    page.keyboard.press("ArrowLeft")
    sees("The label is wrong: Right for 1 seat")
    person.rules("1")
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
    click("Does the cited passage support the number")
    sees("Revealed the disagreements of price@1")


@pytest.mark.once
def test_a_lead_calibrates_four_checks_and_two_judges(installation, provider, page, person):
    provider.script = knowing_the_codes
    person.imports(LABELLED, "traces", question="grounded")
    page.goto(f"{person.project}/judges")
    person.click("grounded")
    page.get_by_label("Traces in the build pile").fill("0")
    person.click("Preview the piles")
    person.click("Split into piles")
    person.click("Add a judge")
    person.sees("Start from")
    bench = page.url

    def save(name):
        person.click("Save this version")
        person.sees(f"{name}@1")
        page.goto(bench)

    for name in FOUR_CHECKS:
        person.click("Code check")
        person.click(name)
        save(name)
    for name in TWO_JUDGES:
        person.click(name.replace("_", " "))
        expect(page.get_by_label("Name", exact=True)).to_have_value(name)
        page.get_by_label("Model", exact=True).fill("anthropic:claude-haiku-5-5")
        save(name)
    person.click("Pipeline")
    for name in FOUR_CHECKS + TWO_JUDGES:
        page.get_by_label(f"{name}@1").check()
    page.get_by_label("Name", exact=True).fill("all")
    person.click("Save this version")
    person.sees("At most")
    assert provider.calls == []
    person.click("Measure on the sealed pile")

    person.sees("It catches 19 of 19 real failures and wrongly accuses 0 of 17 good traces.")
    person.sees("Meets the bar provisionally")
    for name in FOUR_CHECKS + TWO_JUDGES:
        person.sees(f"{name}@1")

    # A script can now gate on it.
    assert installation.run("calibrate", "all", "--json", status=0)["calls"]["made"] == 0
    installation.run("calibrate", "all", "--strict", status=1)
