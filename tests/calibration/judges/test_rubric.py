import csv
import json
from functools import partial
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from calibration.judges.builders import build_pipeline, build_rubric
from calibration.judges.export import judge_file
from calibration.judges.versions import (
    add_check,
    add_version,
    evaluator_of,
    offline_version,
    version_named,
)
from calibration.labels.labelling import save_label
from calibration.labels.questions import create_question, reword
from calibration.measurements.results import result_of
from calibration.models import Pile
from core.errors import BadInput
from core.llm.calls import ask
from core.stats.rate import Rate
from evaluators.judge_file import read_judge_file
from evaluators.kinds import evaluator_from_config
from tests.support.judging import MODEL, build_pile_of, judge_of, knowing, marks, measure, saying
from tests.support.labelling import url
from tests.support.team import add_traces, signed_in
from traces.models import Trace
from traces.record import TraceRecord

RUG = {"id": "rug", "input": "What is the rug made of?", "output": "Wool.", "expected": "Jute."}


@pytest.fixture
def find(lead, provider):
    def run(reply, record=RUG, **config):
        provider.script = lambda call: reply
        rubric = evaluator_from_config("rubric", {"model": str(MODEL), **config})
        return rubric.evaluate(TraceRecord(**record), partial(ask, lead.project))

    return run


def rubric_of(lead, question, **config):
    definition = build_rubric(lead, question, {"model": str(MODEL), **config})
    return add_version(lead, question, "rubric", definition)


@pytest.mark.parametrize(
    ("scores", "grade", "outcome"),
    [
        ((5, 4, 3), "PASS", "PASS"),
        ((4, 4, 3), "PARTIAL", "FAIL"),
        ((3, 3, 2), "PARTIAL", "FAIL"),
        ((3, 2, 2), "FAIL", "FAIL"),
    ],
)
def test_the_mean_makes_the_grade_and_partial_is_a_fail(find, scores, grade, outcome):
    found = find(marks(*scores))

    assert (found.grade, found.outcome) == (grade, outcome)
    assert found.scores == dict(zip(["accuracy", "completeness", "grounding"], scores, strict=True))
    assert f"grounding {scores[2]}/5: Because." in found.critique


def test_own_dimensions_are_asked_for_with_the_reason_before_the_score(find, provider):
    dimensions = [{"name": name, "description": "5: yes."} for name in ("json", "Tone of voice")]
    reply = {"json": {"reason": "a", "score": 2}, "Tone of voice": {"reason": "b", "score": 3}}

    assert find(reply, dimensions=dimensions).grade == "PARTIAL"
    [call] = provider.calls
    assert list(call.schema["properties"]["json"]["properties"]) == ["reason", "score"]
    assert "## Tone of voice\n5: yes." in call.system
    assert "## Expected answer\nJute." in call.user


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (marks(5, 5, 6), "grounding.score"),
        (marks(5, 5, True), "grounding.score"),
        ({"accuracy": {"reason": "", "score": 5}}, "completeness"),
        ("Five all round!", "It said: Five all round!"),
    ],
)
def test_an_unreadable_reply_is_an_error_that_says_why(find, reply, why):
    found = find(reply)

    assert (found.outcome, found.grade, found.scores) == ("ERROR", None, {})
    assert why in found.critique


def test_a_trace_with_no_expected_answer_is_an_error_and_is_not_sent(find, provider):
    found = find(marks(5, 5, 5), RUG | {"expected": " "})

    assert (found.outcome, provider.calls) == ("ERROR", [])
    assert "has no expected answer" in found.critique


def test_a_rubric_is_calibrated_like_any_judge_and_its_scores_are_kept(lead, provider):
    provider.script = lambda call: marks(3, 3, 3)
    version = rubric_of(lead, build_pile_of(lead, [RUG]))

    assert result_of(measure(lead, version)).score.tpr == Rate(1, 1)
    verdict = version.verdicts.get()
    assert (verdict.grade, verdict.scores["accuracy"]) == ("PARTIAL", 3)


def test_a_rubric_runs_last_in_a_pipeline_and_not_offline(lead, provider):
    provider.script = lambda call: marks(5, 5, 5)
    question = build_pile_of(lead, [RUG])
    parts = [rubric_of(lead, question), add_check(lead, question, "fits", "fits_field")]
    both = add_version(lead, question, "both", build_pipeline(question, parts))
    measure(lead, both)

    assert both.verdicts.get().grade == "PASS"
    assert not evaluator_of(offline_version(lead, both)).judges


def test_labellers_and_judges_see_the_expected_answer_together_or_not_at_all(
    lead, provider, client
):
    provider.script = lambda call: saying("PASS")
    client.force_login(lead.user)
    question = build_pile_of(lead, [RUG])

    def who_sees_it():
        measure(lead, judge_of(lead, question))
        page = client.get(url(lead, "label", question.pk), {"trace": Trace.objects.get().pk})
        return "Jute." in page.text, "Jute." in provider.calls[-1].user

    assert who_sees_it() == (False, False)
    rubric_of(lead, question)
    assert who_sees_it() == (True, True)


def test_a_rubric_is_refused_where_people_labelled_without_the_expected_answer(lead):
    add_traces(lead, [RUG])
    question = create_question(lead, "Is it right?")
    save_label(lead, question, Trace.objects.get(), "fail", "", based_on=0)

    with pytest.raises(BadInput, match="labellers did not see it"):
        rubric_of(lead, question)
    reword(lead, question, "Is it right?", shows_expected=True)
    assert rubric_of(lead, question).number == 1


def test_every_kind_of_judge_reads_back_from_its_file(lead):
    question = build_pile_of(lead, [RUG])
    parts = [
        rubric_of(lead, question, pass_from=4.5, prompt='Say "why".\nBe fair.'),
        judge_of(lead, question, examples=["rug"]),
        add_check(lead, question, "fits", "fits_field"),
    ]
    for version in [*parts, add_version(lead, question, "all", build_pipeline(question, parts))]:
        file = read_judge_file("j.toml", judge_file(lead, version).encode("utf-8-sig"))
        assert file.read("j.toml").config == version.config


def test_a_judge_edited_after_its_export_claims_no_measurement(lead, question, provider):
    provider.script = knowing
    version = judge_of(lead, question)
    measure(lead, version, Pile.SEALED)
    text = judge_file(lead, version)

    same = read_judge_file("j.toml", f"# A comment.\n{text}".replace("\n", "\r\n").encode())
    edited = read_judge_file("j.toml", text.replace("price right", "tone right").encode())

    assert (same.trust, edited.trust) == ("provisional", "unmeasured")
    assert "measurement" not in edited.model_dump()


def test_a_date_in_a_file_can_be_pinned():
    assert read_judge_file("j.toml", b"[definition]\nprompt = 2026-03-09").pin


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("kind = rubric", "not valid TOML"),
        ('kind = "rubric"', "definition"),
        ('kind = "oracle"\n[definition]', "no kind"),
        ('kind = "check"\n[definition]\ncheck = "nope"', "no check"),
        ('kind = "rubric"\n[definition]\nmodel = "x"', "does not name a model"),
        ('kind = "rubric"\n[definition]\nmodel = "openai:x"\npass_from = 2', "above PASS"),
        (
            'kind = "rubric"\n[definition]\nmodel = "openai:x"\ndimensions = [{name = "a"}]',
            "dimensions 1 description",
        ),
    ],
)
def test_a_bad_file_is_named_with_its_fault(text, why):
    with pytest.raises(BadInput, match=f"bad.toml.*{why}"):
        read_judge_file("bad.toml", text.encode()).read("bad.toml")


def test_a_rubric_is_edited_in_the_page(lead, client):
    client.force_login(lead.user)
    question = build_pile_of(lead, [RUG])
    page = f"{url(lead, 'new-judge', question.pk)}?from={rubric_of(lead, question).pk}"
    form = {field.name: field.value() or "" for field in client.get(page).context["form"]}
    form = {name: value for name, value in form.items() if value} | {"dimension_4": "tone"}

    assert "Give dimension 4 a name and its scores" in client.post(page, form).text
    edits = {"description_4": "5: warm.", "dimension_2": "", "description_2": ""}
    assert "5: warm." in client.post(page, form | edits, follow=True).text
    names = [each.name for each in evaluator_of(version_named(lead, "rubric@2")).dimensions]
    assert names == ["accuracy", "grounding", "tone"]


def test_a_rubric_is_added_exported_and_edited_from_the_command_line(cli, provider):
    provider.script = lambda call: marks(4, 4, 4)
    Path("rug.jsonl").write_text(json.dumps(RUG))
    Path("labels.csv").write_text("trace_id,verdict,pile\nrug,fail,build\n")
    cli("import", "rug.jsonl", "-p", "shop")
    cli("labels", "import", "labels.csv", "-q", "right")
    cli("judge", "add", "r", "-q", "right", "--rubric", "default", "--model", MODEL)
    cli("judge", "export", "r")
    file = Path("judges/r.toml")
    file.write_text(file.read_text().replace("pass_from = 4.0", "pass_from = 4.5"))
    cli("judge", "add", "r", "-q", "right", "--rubric", file)

    def caught(name):
        return cli("calibrate", name, "--pile", "build", "--json", status=1)["tpr"]["hits"]

    assert (caught("r@1"), caught("r@2"), len(provider.calls)) == (0, 1, 1)
    cli("export", "verdicts", "-o", "v.jsonl")
    first = json.loads(Path("v.jsonl").read_text().splitlines()[0])
    assert first["scores"] == {"accuracy": 4, "completeness": 4, "grounding": 4}
    cli("export", "verdicts", "-o", "v.csv")
    with Path("v.csv").open(encoding="utf-8-sig") as table:
        grades = {row["judge"]: row["grade"] for row in csv.DictReader(table)}
    assert grades == {"r@1": "PASS", "r@2": "PARTIAL"}


def test_the_form_and_the_next_page_say_that_a_rubric_rewords_the_question(lead, provider):
    question = build_pile_of(lead, [RUG])
    client, form = signed_in(lead), url(lead, "new-judge", question.pk) + "?kind=rubric"
    page = client.get(form).text
    assert "saving also gives the question a new wording under your name" in page

    fields = BeautifulSoup(page, "html.parser").select("form.workbench :is(input, textarea)[name]")
    shown = {
        each["name"]: each.get("value", each.text)
        for each in fields
        if each.get("type") != "checkbox" and each["name"] != "csrfmiddlewaretoken"
    }
    saved = client.post(form, shown | {"model": str(MODEL)}, follow=True).text

    assert "as wording 2 under your name. No label stopped counting." in saved
    assert "1 trace. As often as you like" in saved
    assert "new wording" not in client.get(form).text


def test_the_command_says_that_a_rubric_reworded_the_question(lead, cli, provider):
    build_pile_of(lead, [RUG])
    add = ("judge", "add", "r", "--question", "few", "--rubric", "default", "--model", str(MODEL))

    assert "as wording 2 under your name" in cli(*add).stdout
    assert "wording" not in cli(*add).stdout


def test_the_form_warns_of_a_rubric_that_would_be_refused(lead):
    add_traces(lead, [RUG])
    question = create_question(lead, "Is it right?")
    save_label(lead, question, Trace.objects.get(), "fail", "", based_on=0)

    page = signed_in(lead).get(url(lead, "new-judge", question.pk), {"kind": "rubric"}).text

    assert "labellers did not see it" in page


def test_pages_say_that_traces_lack_an_expected_answer_before_and_after_a_run(
    lead, question, provider
):
    rubric, client = rubric_of(lead, question), signed_in(lead)
    warning = "The judge cannot be asked about 40 traces with no expected answer"
    before = client.get(url(lead, "judge", rubric.pk)).text

    result = client.get(url(lead, "measurement", measure(lead, rubric).pk)).text

    assert warning in before
    assert "No model calls are needed" not in before
    assert "The judge was never asked, since the traces have no expected answer" in result
    assert "no readable verdict" not in result
    assert warning in client.get(url(lead, "judge", rubric.pk)).text


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_a_trace_that_was_not_sent_is_told_from_an_unreadable_reply(
    lead, cli, provider, in_pipeline
):
    provider.script = lambda call: "Hm."
    question = build_pile_of(lead, [RUG, {"id": "bare", "input": "Size?", "output": "Large."}])
    version = rubric_of(lead, question)
    if in_pipeline:
        check = add_check(lead, question, "fits", "fits_field")
        version = add_version(lead, question, "both", build_pipeline(question, [check, version]))

    said = cli("calibrate", str(version), "--pile", "build", status=1)

    assert "cannot be asked about 1 trace with no expected answer" in said.stderr
    words = " ".join(said.stdout.split())
    assert "was not asked about 1 trace with no expected answer" in words
    assert "no readable verdict on 1 trace" in words
