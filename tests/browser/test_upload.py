import resource

import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import serious_faults
from tests.support.sheets import label_sheet, ticket_sheet
from tests.support.team import draft

TABLE = "id;question;answer;date;Note\n1;Größe?;9 €;04/05/2026;Falsch\n2;Preis?;19 €;bald;\n"


@pytest.fixture
def import_page(installation, page):
    installation.run("import", installation.write("wrong.jsonl", [draft(1)]), "-p", "p")
    page.goto(installation.serve())
    page.goto(f"{installation.url}/p/p/import")


def upload(installation, page, name, content):
    file = installation.folder / name
    file.write_bytes(content)
    page.goto(f"{installation.url}/p/p/import")
    page.locator("[name=file]").set_input_files(file)
    page.wait_for_url("**/uploads/*")


def go_on(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Continue").click()


def accept_the_other_answers(page):
    while page.get_by_role("button", name="Continue").count():
        go_on(page)


@pytest.mark.usefixtures("import_page")
def test_a_sheet_with_its_own_names_and_its_true_or_false_labels_need_no_typing(installation, page):
    for name in ("tone", "links"):
        label = installation.write("l.jsonl", [{"id": "d-1", "verdict": "pass"}])
        installation.run("labels", "import", label, "-q", name)

    upload(installation, page, "drafts.csv", ticket_sheet(100).encode())
    asked = page.get_by_role("group", name="Which column is the question?")
    expect(asked.get_by_role("radio", name="Customer wrote")).to_be_checked()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert not list(serious_faults(page))
    accept_the_other_answers(page)
    expect(page.get_by_role("heading", name="100 traces found")).to_be_visible()
    page.get_by_role("button", name="Import traces").click()
    expect(page.get_by_text("100 traces added")).to_be_visible()

    upload(installation, page, "marks.csv", label_sheet(100).encode())
    while not page.locator("[name=confirm][value=true-means]").count():
        go_on(page)
    page.locator("[name=answer][value=fail]").check()
    accept_the_other_answers(page)
    expect(page.get_by_text("TRUE → fail")).to_be_visible()
    assert not list(serious_faults(page))
    page.get_by_label("Question that they answer").select_option("links")
    page.get_by_role("button", name="Import labels").click()
    expect(page.get_by_text("100 labels added")).to_be_visible()

    trace = next(each for each in installation.exported("traces") if each["id"] == "HD-1004")
    assert trace["input"] == "Where can I change the delivery settings for order 4?"
    assert trace["output"].startswith("Thanks for asking.")
    failed = [each for each in installation.exported("labels") if each["verdict"] == "fail"]
    assert {each["trace_id"] for each in failed} == {f"HD-{n}" for n in range(1000, 1100, 4)}
    assert {each["question"] for each in failed} == {"links"}


@pytest.mark.usefixtures("import_page")
def test_a_lead_imports_an_odd_spreadsheet_with_no_flags_and_undoes_another(installation, page):
    page.get_by_role("link", name="Undo the import").click()
    page.get_by_role("button", name="Undo the import").click()
    expect(page.get_by_text("1 trace removed")).to_be_visible()

    upload(installation, page, "woche.csv", TABLE.encode("cp1252"))
    expect(page.get_by_role("radio", name="Größe?").first).to_be_checked()
    go_on(page)
    page.locator("[name=answer][value=dmy]").check()
    go_on(page)
    expect(page.get_by_role("region", name="Preview")).to_contain_text("Größe?")
    with page.expect_response(lambda response: response.request.method == "GET"):
        page.get_by_label("Take its notes").check()
    expect(page.get_by_text("Taken as the note")).to_be_visible()
    accept_the_other_answers(page)
    page.get_by_role("button", name="Import traces").click()

    expect(page.get_by_role("alert")).to_contain_text("woche.csv, row 3")
    page.get_by_label("Skip bad rows").check()
    page.get_by_role("button", name="Import traces").click()
    expect(page.get_by_text("1 trace added, 1 skipped.")).to_contain_text("1 note added.")
    assert not list((installation.folder / "home" / "uploads").iterdir())


@pytest.mark.once
@pytest.mark.usefixtures("import_page")
def test_choices_made_while_the_preview_changes_are_kept(installation, page):
    table = "id,question,answer,plan,Note\n1,Price?,9 EUR,pro,Wrong\n"
    upload(installation, page, "t.csv", table.encode())

    held = []
    page.route("**/uploads/*", lambda route: held.append(route), times=1)
    with page.expect_request("**/uploads/*"):
        page.get_by_label("Role of plan").select_option("withheld")
    page.get_by_label("Written by").fill("Support")
    page.get_by_label("Take its notes").check()

    expect(page.get_by_text("Taken as the note")).to_be_visible()
    expect(page.get_by_label("Role of plan")).to_have_value("withheld")
    expect(page.get_by_label("Written by")).to_have_value("Support")


@pytest.mark.once
def test_300_files_are_uploaded_to_a_server_that_may_open_256(installation, page):
    installation.run("import", installation.write("first.jsonl", [draft(1000)]), "-p", "p")
    page.goto(installation.serve())
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can lower the limit of a running process")
    resource.prlimit(installation.server.pid, resource.RLIMIT_NOFILE, (256, 256))
    # Together they are too large for Django to keep in memory.
    drafts = [draft(n, input=f"Question {n}? " * 800) for n in range(300)]
    files = [installation.write(f"{each['id']}.jsonl", [each]) for each in drafts]

    page.goto(f"{installation.url}/p/p/import")
    page.locator("[name=file]").set_input_files(files)
    page.get_by_role("button", name="Import traces").click()

    expect(page.get_by_text("300 traces added")).to_be_visible()
    inputs = {each["input"].strip() for each in installation.exported("traces")}
    assert inputs > {each["input"].strip() for each in drafts}
