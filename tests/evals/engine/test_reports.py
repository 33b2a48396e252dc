import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from evals.engine.record import read_run
from tests.evals.engine.suites import WRONG, answered, case, write_suite

MARKUP = "a | b \\| `` <img src=x> ![x](y) @team **c** ]]> </testcase> &amp; `"


def test_users_text_stays_text_in_every_report(evals):
    cases = [case(MARKUP, f"{MARKUP}\x1b[2J\x00\n# Gate met", category=MARKUP), case("b")]
    suite = answered(cases, name=MARKUP, pins={MARKUP: f"{MARKUP}\n\n# Gate met"})

    said = evals("run", suite, "-o", "r.json", "--junit", "r.xml", "--markdown", "r.md", status=1)

    assert "\x1b" not in said
    assert read_run("r", Path("r.json").read_bytes()).cases[0].id == MARKUP
    test = ElementTree.parse("r.xml").find(".//testcase")
    assert test.get("name") == MARKUP
    assert test.find("system-out").text.startswith(MARKUP)
    blocks = MarkdownIt().enable("table").parse(Path("r.md").read_text("utf-8"))
    spans = [span for block in blocks for span in block.children or []]
    assert {span.type for span in spans} == {"text", "code_inline"}
    assert not any("@team" in span.content for span in spans if span.type == "text")
    assert [span.content for span in spans].count(MARKUP) == 3  # the case, its category, the pin
    assert [block.type for block in blocks].count("heading_open") == 1


def test_junit_fails_exactly_what_blocks(evals):
    evals("run", write_suite([case("old", WRONG)]), "-o", "main.json", status=1)
    cases = [case("old", WRONG), case("new", WRONG), case("crash", first="1/0"), case("good")]

    evals("run", write_suite(cases), "--baseline", "main.json", "--junit", "out/r.xml", status=1)

    suite = ElementTree.parse("out/r.xml").find("testsuite")
    marks = {test.get("name"): [c.tag for c in test][:1] for test in suite.iter("testcase")}
    assert marks == {"old": ["skipped"], "new": ["failure"], "crash": ["error"], "good": []}
    assert [suite.get(k) for k in ("tests", "failures", "errors", "skipped")] == list("4111")


def test_a_summary_lists_a_few_cases_and_counts_the_rest(evals):
    suite = answered([case(f"c{number}", WRONG) for number in range(50)])

    evals("run", suite, "--markdown", "r.md", status=1)

    assert "And 30 more" in Path("r.md").read_text("utf-8")


def test_runs_written_to_a_folder_never_replace_one_another(evals):
    for _ in range(2):
        evals("run", answered([case("a")]), "-o", "runs/")

    assert len(list(Path("runs").glob("drafts-*Z.json"))) == 2


def test_a_report_with_nowhere_to_go_is_refused_before_the_run(evals):
    Path("taken").touch()

    assert "Cannot write" in evals("run", answered([case("a")]), "-o", "taken/r.json", status=2)


def test_a_run_that_could_not_be_sent_is_kept_and_can_be_sent_later(evals, receiver, monkeypatch):
    monkeypatch.setenv("FIRSTFAULT_TOKEN", "ff_x")
    receiver.answers = [(503, {}, b"Down")]
    there = ("-p", "drafts", "--server", receiver.url)

    assert "eval send" in evals("run", answered([case("a")]), "-o", "r.json", *there, status=3)
    evals("send", "r.json", *there)

    written = json.loads(Path("r.json").read_text())
    assert [post["id"] for post in receiver.posts] == [written["id"]] * 2
    assert receiver.posts[1]["cases"] == written["cases"]


@pytest.mark.parametrize(("project", "why"), [((), "-p"), (("-p", "x"), "FIRSTFAULT_TOKEN")])
def test_sending_needs_a_project_and_a_token(evals, receiver, monkeypatch, project, why):
    monkeypatch.delenv("FIRSTFAULT_TOKEN", raising=False)

    assert why in evals("run", answered([case("a")]), "--server", receiver.url, *project, status=2)
