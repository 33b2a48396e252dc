"""Work that is running or has stopped shows where its result belongs, and in the list of jobs."""

import io
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from annotate.notes import save_note
from calibration.judges.builders import build_pipeline
from calibration.judges.versions import add_check, add_version
from calibration.labels.questions import reword
from calibration.measurements.runs import start_calibration
from calibration.models import Pile
from calibration.piles.splitting import retire_sealed_pile
from core.jobs.control import cancel_job
from core.llm.config import Price, save_price
from core.models import Job
from evals.runs.running import start_run
from production.rates.one_off import draw_scoring_sample, start_scoring
from taxonomy.grouping.proposals import start_grouping
from tests.evals.case_sets import answer_with, case, published
from tests.support.judging import MODEL, judge_of, knowing, measure, saying
from tests.support.labelling import url
from tests.support.scripted_provider import Failure
from tests.support.team import add_traces, draft, finish, signed_in
from traces.store.queries import traces_of
from transfer.imports import uploads


def words_on(member, name, *args, query=""):
    response = signed_in(member).get(url(member, name, *args) + query)
    assert response.status_code == 200
    return " ".join(strip_tags(response.text).split())


def pages_about(judge):
    return [("judge", judge.pk), ("question", judge.evaluator.question_id), ("judges",), ("jobs",)]


@pytest.fixture
def judge(owner, question, provider):
    provider.script = knowing
    save_price(owner.user, MODEL, Price(input=Decimal(100), output=Decimal(0)))
    return judge_of(owner, question)


def test_a_capped_run_says_how_far_and_why_until_it_is_resumed(lead, judge):
    job = finish(start_calibration(lead, judge, Pile.BUILD, max_cost=Decimal("0.30")))
    percent = 100 * job.steps.filter(is_done=True).count() // 40

    for page in pages_about(judge):
        words = words_on(lead, *page)
        assert f"It stopped at {percent}%. The spending cap of $0.30 is reached" in words
        assert "Resume" in words
        assert "Not run yet" not in words

    signed_in(lead).post(url(lead, "resume-job", job.pk))
    finish(job)
    assert "See the result" in words_on(lead, "job", job.pk, query="?part=status")
    for page in pages_about(judge):
        assert job.title not in words_on(lead, *page)


def test_a_stopped_run_gives_way_only_to_a_later_one_on_its_pile(lead, judge):
    tiny = Decimal("0.01")
    build = finish(start_calibration(lead, judge, Pile.BUILD, max_cost=tiny))
    sealed = finish(start_calibration(lead, judge, Pile.SEALED, max_cost=tiny))
    measure(lead, judge, Pile.BUILD)

    words = words_on(lead, "judge", judge.pk)
    for shown in (words, words_on(lead, "jobs")):
        assert "Stopped running judge@1 on the sealed pile" in shown
        assert build.heading not in shown
    assert "started again since" in words_on(lead, "job", build.pk)
    assert "Resume" in words_on(lead, "job", sealed.pk)


def test_a_cap_below_one_call_is_raised_where_the_run_is_resumed(lead, judge):
    job = finish(start_calibration(lead, judge, Pile.BUILD, max_cost=Decimal("0.01")))
    client, resume = signed_in(lead), url(lead, "resume-job", job.pk)

    for page in [*pages_about(judge), ("job", job.pk)]:
        words = words_on(lead, *page)
        assert "It needs a higher cap, of at least $0." in words
        assert "New cap, in dollars Resume" in words
    page = client.get(url(lead, "job", job.pk)).text
    assert "<h1>Stopped running judge@1 on the build pile</h1>" in page
    assert f'href="{url(lead, "judge", judge.pk)}"' in page

    for cap in ("", "0.01"):
        assert "stop again at once" in client.post(resume, {"spending_cap": cap}).text
    client.post(resume, {"spending_cap": "2"})
    assert (finish(job).state, Job.objects.get(pk=job.pk).spending_cap) == ("done", 2)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda lead, question: reword(lead, question, "Is it rude?"), "has been reworded since"),
        (retire_sealed_pile, "sealed pile has been retired since"),
    ],
)
def test_a_run_on_labels_that_no_longer_count_is_not_resumed(lead, question, judge, change, why):
    job = start_calibration(lead, judge, Pile.SEALED)
    cancel_job(lead, job.pk)
    reword(lead, question, "Is the price correct?", same_meaning=True)
    assert "Resume" in words_on(lead, "job", job.pk)

    change(lead, question)

    for page in [*pages_about(judge), ("job", job.pk)]:
        words = words_on(lead, *page)
        assert why in words
        assert "Resume" not in words
    assert why in signed_in(lead).post(url(lead, "resume-job", job.pk)).text
    assert not Job.objects.get(pk=job.pk).is_running


def test_the_calls_of_a_stopped_sealed_pipeline_point_at_no_trace(lead, question, judge):
    """A trace that fails the check costs no call, so their count must be of unknown traces."""
    check = add_check(lead, question, "cited", "citations_resolve")
    both = add_version(lead, question, "both", build_pipeline(question, [check, judge]))

    def order_of_work():
        job = start_calibration(lead, both, Pile.SEALED)
        return [step.payload for step in job.steps.order_by("pk")]

    first, second = order_of_work(), order_of_work()

    assert first != second
    assert sorted(first) == sorted(second)


def test_a_stopped_sealed_run_reads_the_same_whatever_its_verdicts(lead, question, provider):
    def status_after_saying(verdict):
        before = len(provider.calls)
        provider.script = lambda call: (
            saying(verdict) if len(provider.calls) <= before + 8 else Failure(402)
        )
        version = judge_of(lead, question, prompt=f"Is it a {verdict}?")
        job = finish(start_calibration(lead, version, Pile.SEALED))
        return words_on(lead, "job", job.pk, query="?part=status").split("UTC")[1]

    all_failed = status_after_saying("FAIL")

    assert "It stopped at 10%" in all_failed
    assert all_failed == status_after_saying("PASS")


def test_other_work_shows_where_its_result_belongs(lead, judge):
    case_set = published(lead, [case(1)])
    answer_with(lead, case_set)
    save_note(lead, traces_of(lead).first(), "The price is wrong.")
    upload = uploads.receive(lead, [("more.jsonl", io.BytesIO(b'{"input": "a", "output": "b"}'))])
    places = {
        ("set-runs", case_set.pk): start_run(lead, case_set.name),
        ("groups",): start_grouping(lead, None),
        ("import",): uploads.start_import(lead, upload),
        ("production",): start_scoring(lead, draw_scoring_sample(lead, judge, [], 5, 0)),
    }

    for page, job in places.items():
        assert f"{job.title}: 0% so far." in words_on(lead, *page)
        cancel_job(lead, job.pk)
        words = words_on(lead, *page)
        assert "It stopped at 0%. It was cancelled." in words
        assert ("Upload them again" if page == ("import",) else "Resume") in words
    assert "Its run stopped early" in words_on(lead, "home")

    Job.objects.update(finished_at=timezone.now() - timedelta(days=8))
    listed = words_on(lead, "jobs")
    for page, job in places.items():
        assert "It stopped at" not in words_on(lead, *page)
        assert f"stopped {job.title.lower()}" in listed.lower()


def test_only_leads_see_the_jobs(reviewer):
    assert signed_in(reviewer).get(url(reviewer, "jobs")).status_code == 403


def test_a_stopped_grouping_gives_way_to_the_next(lead):
    add_traces(lead, [draft(1)])
    save_note(lead, traces_of(lead).get(), "The price is wrong.")
    cancel_job(lead, start_grouping(lead, None).pk)
    start_grouping(lead, None)

    words = words_on(lead, "groups")
    assert "0% so far" in words
    assert "It stopped at" not in words
