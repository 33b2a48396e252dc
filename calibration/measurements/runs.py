"""Run an evaluator on a pile, as a job that ends in a measurement."""

import random
from collections import Counter, defaultdict
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.db.models import Sum
from django.urls import reverse

from calibration.fields.usage import record_fields_of_run
from calibration.judges.renewal import renewed
from calibration.judges.verdicts import save_verdicts_of_job, unjudged
from calibration.judges.versions import evaluator_of, evaluator_to_run, version_for
from calibration.labels.questions import SHOW_EXPECTED
from calibration.measurements.sealing import gives_away_verdicts
from calibration.measurements.trust import update_mode_status
from calibration.models import EvaluatorVersion, Measurement, Pile, Wording
from calibration.piles.membership import labels_in, pile_counts
from calibration.piles.relatives import related_among
from calibration.piles.sealed_quotes import refuse_if_quoting_sealed
from core.errors import BadInput
from core.jobs.control import cancel_job, jobs_of
from core.jobs.kinds import Origin
from core.jobs.spending import spending_of
from core.jobs.unfinished import JobStatus, later_jobs, unfinished
from core.models import Job, Member, Role
from core.stats.gate import DEFAULT_THRESHOLD
from evaluators.base import Evaluator, Kind
from evaluators.kinds import evaluator_from_config
from evaluators.kinds.pipeline import Pipeline
from runner.jobs import evaluation_job, start_evaluation

AN_EXAMPLE = "shown to the judge as examples"


def start_calibration(
    lead: Member,
    version: EvaluatorVersion,
    pile: Pile = Pile.SEALED,
    *,
    min_tpr: float = DEFAULT_THRESHOLD,
    min_tnr: float = DEFAULT_THRESHOLD,
    strict: bool = False,
    max_cost: Decimal | None = None,
) -> Job:
    """Start the job that measures a version on a pile.

    Stored verdicts are read back, so a rerun or a resumed run repeats no call.
    """
    lead.require(Role.LEAD)
    if not (0 <= min_tpr <= 1 and 0 <= min_tnr <= 1):
        raise BadInput("A threshold is a share between 0 and 1, such as 0.9.")
    question = version.evaluator.question
    in_pile = labels_in(question, pile)
    version = renewed(lead, version, [each.label.trace_id for each in in_pile.labels.values()])
    evaluator = evaluator_to_run(version)
    if not in_pile.labels:
        why = "".join(f" {count:,} are {reason}." for reason, count in in_pile.left_out.items())
        advice = pile_counts(question).how_to_fill_a_pile
        raise BadInput(f"The {pile} pile is empty, so there is nothing to measure.{why} {advice}")

    # A judge has been told its examples' labels, so they say nothing about it.
    examples = evaluator.example_ids
    labels = [label for name, label in in_pile.labels.items() if name not in examples]
    left_out = in_pile.left_out + Counter({AN_EXAMPLE: len(in_pile.labels) - len(labels)})
    waiting = unjudged(version, (revision.label.trace_id for revision in labels))
    require_same_sight(version, evaluator)
    if waiting and pile == Pile.SEALED:
        # A trace that a prompt quotes may have been sealed since the prompt was written.
        for judge in evaluator.judges:
            refuse_if_quoting_sealed(question, judge.instructions)
        # A pipeline's calls show which checks passed, so nobody may know which traces came first.
        random.shuffle(waiting)

    params = {
        "version": version.pk,
        "labels": [revision.pk for revision in labels],
        "measurement": {
            "wording_id": question.wording.pk,
            "pile": pile,
            "pile_number": question.pile_number,
            "left_out": left_out,
            "related_traces": related_among(question, in_pile.labels.keys() - examples),
            "min_tpr": min_tpr,
            "min_tnr": min_tnr,
            "strict": strict,
        },
    }
    with transaction.atomic():
        # Two runs of the same thing would log two measurements.
        same = jobs_of(lead).filter(kind=CALIBRATION.name, state=Job.State.RUNNING)
        for job in same.filter(params__version=version.pk, params__measurement__pile=pile):
            cancel_job(lead, job.pk)
        title = f"Running {version} on the {pile} pile"
        return start_evaluation(
            lead, CALIBRATION, title, evaluator, waiting, params=params, max_cost=max_cost
        )


def unfinished_runs_by_version(project_id: int) -> dict[int, list[JobStatus]]:
    """Return each version's latest run on each pile, if that is running or has stopped early."""
    by_version = defaultdict(list)
    runs = Job.objects.filter(project=project_id, kind=CALIBRATION.name)
    for status in unfinished(runs.order_by("-pk")):
        by_version[status.job.params["version"]].append(status)
    return by_version


def _is_run_again(job: Job) -> bool:
    of_version = later_jobs(job).filter(params__version=job.params["version"])
    return of_version.filter(params__measurement__pile=job.params["measurement"]["pile"]).exists()


def _why_outdated(job: Job) -> str:
    """Say why the labels that a run began with no longer count, or return "" if they do."""
    run = job.params["measurement"]
    wording = Wording.objects.select_related("question").filter(pk=run["wording_id"]).first()
    if not wording or wording.meaning != wording.question.wording.meaning:
        return "Its question has been reworded since. Label traces again, then start a new run."
    if run["pile"] == Pile.SEALED and run["pile_number"] != wording.question.pile_number:
        return "Its sealed pile has been retired since. Start a new run on the next one."
    return ""


def _page_of_judge(job: Job) -> Origin:
    return Origin("the judge", reverse("judge", args=[job.project.slug, job.params["version"]]))


def require_same_sight(version: EvaluatorVersion, evaluator: Evaluator) -> None:
    """Refuse an evaluator that does not see what the question's labellers see today."""
    wording = version.evaluator.question.wording
    for member in evaluator.members:
        if member.shows_expected and not wording.shows_expected:
            raise BadInput(f"{version} reads the expected answer. {SHOW_EXPECTED}")
        if member.kind != Kind.IMPORTED and set(member.hidden) != set(wording.hidden):
            raise BadInput(
                f"Since {version} was written, its question has changed what labellers and judges "
                "see. Save it again as the next version, and measure that."
            )


def _measure(job: Job) -> dict[str, Any]:
    """Save the finished run as a measurement, pinned to the labels that it started with."""
    version = version_for(job.started_by, job.params["version"])
    measurement = version.measurements.create(
        **job.params["measurement"], run_by=job.started_by, started_at=job.started_at
    )
    measurement.labels.set(job.params["labels"])
    _leave_out_of_scope(measurement)
    record_fields_of_run(measurement, evaluator_from_config(*job.params["definition"]))
    _count_calls(measurement, job)
    measurement.is_telling = gives_away_verdicts(measurement)
    measurement.save()
    update_mode_status(version.evaluator.question)
    url = reverse("measurement", args=[job.project.slug, measurement.pk])
    return {"url": url, "measurement": measurement.pk}


def _leave_out_of_scope(run: Measurement) -> None:
    """Take out-of-scope traces out of every denominator.

    They are counted by their label, so that a scope that hides real failures shows.
    """
    outside = list(run.verdicts.filter(in_scope=False).values_list("trace", flat=True))
    labels = list(run.labels.filter(label__trace__in=outside))
    run.labels.remove(*labels)
    run.left_out |= Counter(f"out of scope, labelled {label.verdict}" for label in labels)


def _count_calls(run: Measurement, job: Job) -> None:
    """Note on the measurement what its job paid for, and how many replies it read back."""
    spending = spending_of(job)
    tokens = job.calls.aggregate(read=Sum("input_tokens"), written=Sum("output_tokens"))
    run.calls_made = spending.calls
    run.cost = spending.cost
    run.input_tokens = tokens["read"] or 0
    run.output_tokens = tokens["written"] or 0
    run.calls_cached = max(0, _count_replies(run) - run.calls_made)


def _count_replies(run: Measurement) -> int:
    """Count the model replies behind a run's verdicts. A pipeline's verdict may have several."""
    evaluator = evaluator_of(run.version)
    parts = evaluator.parts if isinstance(evaluator, Pipeline) else []
    judges = {part.name for part in parts if part.asks_a_model}
    replies = 0
    for parts_run, call_id in run.verdicts.values_list("parts", "call"):
        judges_run = judges.intersection(parts_run)
        if judges_run:
            replies += len(judges_run)
        elif call_id is not None:
            replies += 1
    return replies


CALIBRATION = evaluation_job(
    "calibrate", save_verdicts_of_job, _measure, _is_run_again, _why_outdated, _page_of_judge
)
