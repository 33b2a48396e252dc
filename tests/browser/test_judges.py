from playwright.sync_api import expect

from tests.browser.test_whole_loop import click
from tests.snapshots import FOUR_CHECKS, LABELLED, knowing_the_codes


def test_a_lead_calibrates_four_checks_and_two_judges_without_a_terminal(installation, provider, page):
    provider.script = knowing_the_codes
    page.goto(installation.serve())
    page.get_by_label("Project name").fill("Garden")
    click(page, "Create project")
    IMPORT
