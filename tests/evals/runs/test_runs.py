"""Runs on the server: their targets, resuming, the schedule, and the review of a PARTIAL."""

import json
import threading
from datetime import timedelta
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from calibration.judges.builders import build_rubric
from calibration.judges.versions import add_version
from calibration.labels.questions import create_question
from calibration.models import Label, Verdict
from core.alerts import new_alerts
from core.errors import BadInput, Forbidden
from core.jobs.control import resume_job
from core.models import Job
from evals.cases import sets
from evals.cases.held_out import set_held_out
from evals.cases.publishing import publish
from evals.models import CaseSet, EvalRun, GradeReview
from evals.runs.results import latest_cases, latest_report, whole_record
from evals.runs.reviews import review_queue_of
from evals.runs.running import start_run
from evals.runs.schedule import start_due_runs
from evals.runs.variants import add_model, add_url, remove_variant, variants_of
from tests.evals.case_sets import CITED, answer_with, case, published, ran, set_of
from tests.support.judging import MODEL, judge_of, marks
from tests.support.labelling import url
from tests.support.scripted_provider import Failure
from tests.support.team import finish, jsonl, signed_in


@pytest.fixture
def system(monkeypatch):
    """A user's system on loopback, which hangs, crashes or prints garbage on cases 1 to 3."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    heard, over = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            heard.append((given, self.headers["Authorization"]))
            if given["id"] == "c-001":
                over.wait()
                return
            self.send_response(500 if given["id"] == "c-002" else 200)
            self.end_headers()
            answer = "<html>" if given["id"] == "c-003" else json.dumps({"output": CITED})
            self.wfile.write(answer.encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/s3cret", heard
        over.set()
        server.shutdown()


def test_a_url_that_hangs_crashes_or_prints_garbage_errs_on_those_cases_alone(owner, system):
    address, heard = system
    case_set = published(owner, [case(n, expected="Nine.") for n in range(4)])
    add_url(owner, case_set, "live", address, authorization="Bearer s3cret", timeout=2)

    run = ran(owner, case_set)
    good, hung, crashed, garbled = whole_record(run).cases
    assert [each.passed for each in (good, hung, crashed, garbled)] == [True, False, False, False]
    assert ("within 2 s" in hung.error, "500" in crashed.error) == (True, True)
    assert {(tuple(given), key) for given, key in heard} == {
        (("id", "input", "context", "metadata"), "Bearer s3cret")
    }
    client = signed_in(owner)
    pages = [
        run.get_absolute_url(),
        url(owner, "set-variants", case_set.pk),
        url(owner, "new-run", case_set.pk),
    ]
    shown = "".join(client.get(page).text for page in pages)
    assert "3 cases</a>" in shown
    assert "s3cret" not in shown + whole_record(run).model_dump_json()


def test_only_an_owner_sets_an_address_and_only_one_that_is_allowed(
    owner, lead, monkeypatch, data_folder, django_capture_on_commit_callbacks
):
    case_set = published(lead, [case(1)])
    with pytest.raises(Forbidden):
        add_url(lead, case_set, "live", "http://127.0.0.1:9/")
    with pytest.raises(BadInput, match="not a web address"):
        add_url(owner, case_set, "live", "$OPENAI_API_KEY")
    variant = add_url(owner, case_set, "live", "http://127.0.0.1:9/")
    with django_capture_on_commit_callbacks(execute=True):
        remove_variant(lead, variant)
    assert not list((data_folder / "secrets").iterdir())
    monkeypatch.setenv("FIRSTFAULT_OUTBOUND_HOSTS", "example.com")
    with pytest.raises(BadInput, match="may not contact"):
        add_url(owner, case_set, "live", "http://127.0.0.1:9/")


def test_a_stopped_run_keeps_its_finished_variant_and_resumes_without_asking_twice(lead, provider):
    case_set = published(lead, [case(n) for n in range(4)])
    for name in ("old", "new"):
        add_model(lead, case_set, name, str(MODEL), f"{name}: {{{{input}}}}")
    out_of_credit = Failure(402)
    provider.script = lambda c: (
        out_of_credit if "new: What does plan 2" in c.user else {"output": CITED}
    )

    job = finish(start_run(lead))
    run = EvalRun.objects.get()
    assert (job.state, [side.results.count() for side in run.sides.all()]) == ("failed", [4, 2])
    assert latest_report(lead) is None
    assert signed_in(lead).get(run.get_absolute_url()).url == job.get_absolute_url()

    add_model(lead, case_set, "new", str(MODEL), "edited meanwhile: {{input}}")
    provider.script, provider.calls = lambda call: {"output": "9 €."}, []
    resume_job(lead, job.pk)
    finish(job)
    assert [call.user for call in provider.calls] == [
        f"new: What does plan {n} cost?" for n in (2, 3)
    ]
    report = latest_report(lead)
    assert report["checks"]["no_unsourced_number"]["passed"]["hits"] == 4
    assert report["variants"][0]["comparison"]["broken"] == ["c-002", "c-003"]
    assert list(report["variants"][0]["comparison"]["pins"]) == ["prompt"]


def test_the_evals_page_tells_of_a_run_that_stopped_on_the_environments_key(lead, provider):
    case_set = published(lead, [case(1)])
    add_model(lead, case_set, "current", str(MODEL), "{{input}}")
    provider.script = lambda call: {"output": CITED}
    ran(lead, case_set)
    provider.script = lambda call: Failure(401)
    finish(start_run(lead))

    page = signed_in(lead).get(url(lead, "evals")).text
    assert "did not accept the key. Whoever starts Firstfault must set the right one" in page
    assert "in Settings" not in page
    assert "the last run that finished" in page

    provider.script = lambda call: {"output": CITED}
    ran(lead, case_set)
    page = signed_in(lead).get(url(lead, "evals")).text
    assert "the latest run" in page
    assert "It stopped" not in page


def test_a_run_says_what_it_will_send_and_records_what_it_paid(lead, provider):
    case_set = published(lead, [case(1), case(2)])
    add_model(lead, case_set, "current", "anthropic:claude-haiku-4-5", "{{input}}")
    provider.script = lambda call: {"output": CITED}

    assert "up to 2 model calls" in signed_in(lead).get(url(lead, "new-run", case_set.pk)).text
    assert not provider.calls
    assert ran(lead, case_set).cost == pytest.approx(2 * (100 * 1 + 20 * 5) / 10**6)

    add_model(lead, case_set, "current", "anthropic:claude-haiku-4-5", "Now: {{input}}")
    capped = finish(start_run(lead, max_cost=Decimal("0.0001")))
    assert (capped.state, len(provider.calls)) == ("failed", 2)


def test_a_file_of_outputs_is_uploaded_and_its_crashes_are_grouped_by_function(lead):
    case_set, client = published(lead, [case(n) for n in range(4)]), signed_in(lead)
    page = url(lead, "set-variants", case_set.pk) + "?kind=outputs"

    def send(rows):
        file = SimpleUploadedFile("out.jsonl", jsonl(rows).encode())
        return client.post(page, {"name": "nightly", "file": file})

    assert "No id in out.jsonl" in send([{"id": "other", "output": CITED}]).text
    crash = {"error": "KeyError", "metadata": {"function": "rerank"}}
    send([{"id": "c-000", "output": CITED}, {"id": "c-001", **crash}, {"id": "c-002", **crash}])
    client.post(url(lead, "new-run", case_set.pk), {"tier": "smoke"})
    finish(Job.objects.get())

    crashes = latest_report(lead)["crashes"]
    assert [(each["function"], each["case_ids"]) for each in crashes] == [
        ("rerank", ["c-001", "c-002"]),
        ("unknown", ["c-003"]),
    ]
    listed = client.get(EvalRun.objects.get().get_absolute_url(), {"function": "rerank"})
    assert [row.result.id for row in listed.context["page"]] == ["c-001", "c-002"]


def test_held_out_cases_run_apart_and_reach_no_report_or_file(lead):
    case_set = set_of(lead, [case(1), case(2)])
    set_held_out(lead, case_set, ["c-002"], held_out=True)
    publish(lead, case_set)
    answer_with(lead, case_set)
    opened, held = ran(lead, case_set), ran(lead, case_set, held_out=True)

    assert [[c.id for c in whole_record(run).cases] for run in (opened, held)] == [
        ["c-001"],
        ["c-002"],
    ]
    assert latest_report(lead)["id"] == opened.key
    assert [each.id for each in latest_cases(lead)] == ["c-001"]
    assert signed_in(lead).get(url(lead, "download-run", held.pk)).status_code == 403


def test_a_run_that_cannot_start_says_what_is_missing(lead):
    def refusal(*args):
        with pytest.raises(BadInput) as raised:
            start_run(lead, *args)
        return str(raised.value)

    assert "Start one on the Evals page" in refusal()
    case_set = set_of(lead, [case(1)])
    assert "no published version" in refusal()
    publish(lead, case_set)
    assert "Add a variant" in refusal()
    sets.create_set(lead, "other")
    assert "This project has: drafts, other" in refusal()
    assert 'no case set "draft"' in refusal("draft")
    assert not EvalRun.objects.exists()


def test_a_run_starts_where_only_the_workers_have_the_key(lead, question, settings, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    judge_of(lead, question)
    case_set = published(lead, [case(1, judge="judge")])
    answer_with(lead, case_set)
    with pytest.raises(BadInput, match="no key"):
        start_run(lead)

    settings.REDIS_URL = "set"
    assert "up to 1 model call" in signed_in(lead).get(url(lead, "new-run", case_set.pk)).text
    assert start_run(lead).is_running


def test_a_schedule_starts_one_run_at_a_time_and_tells_when_it_cannot(lead):
    case_set = published(lead, [case(1)])
    answer_with(lead, case_set)
    signed_in(lead).post(url(lead, "schedule-set", case_set.pk), {"every": 24})

    def a_day_later():
        CaseSet.objects.update(due_at=timezone.now() - timedelta(minutes=1))
        start_due_runs()

    start_due_runs()
    assert not Job.objects.exists()
    a_day_later()
    a_day_later()
    finish(Job.objects.get())
    start_due_runs()
    finish(Job.objects.latest("pk"))
    start_due_runs()
    assert list(EvalRun.objects.values_list("origin", "is_finished")) == [("schedule", True)] * 2

    remove_variant(lead, variants_of(case_set).get())
    a_day_later()
    start_due_runs()
    assert "nothing to run against" in new_alerts(lead).get().detail
    answer_with(lead, case_set)
    a_day_later()
    finish(Job.objects.latest("pk"))
    start_due_runs()
    assert not new_alerts(lead)


def test_twenty_questions_go_through_a_rubric_to_the_review_of_a_partial(lead, provider):
    question = create_question(lead, "Is it right?")
    add_version(lead, question, "rubric", build_rubric(lead, question, {"model": str(MODEL)}))
    levels = ["easy"] * 15 + ["hard"] * 5
    cases = [
        case(n, checks=[], judge="rubric", expected="9 €", difficulty=level)
        for n, level in enumerate(levels)
    ]
    case_set, client = published(lead, cases), signed_in(lead)
    answer_with(lead, case_set)

    def grade(call):
        number = int(call.user.partition("plan ")[2].split()[0])
        return marks(5, 5, 4) if number < 15 else marks(4, 2, 3) if number < 18 else marks(1, 1, 2)

    provider.script = grade
    run = ran(lead, case_set)
    report = latest_report(lead)
    assert report["grades"] == {"PASS": 15, "PARTIAL": 3, "FAIL": 2}
    assert report["dimensions"]["accuracy"]["value"] == (15 * 5 + 3 * 4 + 2) / 20
    assert (report["difficulties"]["hard"]["hits"], report["passed"]["hits"]) == (0, 15)
    page = client.get(run.get_absolute_url()).text
    assert "Review 3 borderline answers" in page
    assert "rubric has not been shown to agree with people" in page

    queue = url(lead, "review-grades", run.pk)
    first = client.get(queue)
    assert "completeness 2/5" in first.text
    verdict = {"result": first.context["row"].pk, "verdict": "pass", "comment": "Fine by me."}
    client.post(queue, verdict)
    assert client.post(queue, verdict, follow=True).context["row"].result.id == "c-016"
    client.post(queue, verdict | {"verdict": "fail"})

    assert list(GradeReview.objects.order_by("pk").values_list("verdict", flat=True)) == [
        "pass",
        "fail",
    ]
    assert latest_report(lead) == report
    assert not Label.objects.exists()
    assert not Verdict.objects.exists()
    again = review_queue_of(ran(lead, case_set))
    assert (len(again.waiting), again.tally, len(provider.calls)) == (2, {"pass": 0, "fail": 1}, 20)
