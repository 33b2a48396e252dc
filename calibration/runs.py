"""Run an evaluator on a pile, as a job that ends in a measurement."""

from typing import Any

from django.db import transaction
from django.urls import reverse

from calibration.evaluators import version_for
from calibration.models import EvaluatorVersion, Measurement, Pile
from calibration.piles import deal_new_labels, labels_in, related_in
from calibration.results import result_of
from calibration.verdicts import evaluate
from core.errors import BadInput
from core.jobs.control import cancel_job, jobs_of, start_job
from core.jobs.kinds import JobKind
from core.llm.config import require_endpoint
from core.llm.messages import ModelName
from core.models import Job, Member, Role
from core.stats.gate import DEFAULT_THRESHOLD
from taxonomy.models import Mode
from traces.store import batches

Kind = EvaluatorVersion.Kind
CHECKED_PER_STEP = 200


def start_calibration(
    lead: Member,
    version: EvaluatorVersion,
    pile: Pile = Pile.SEALED,
    *,
    min_tpr: float = DEFAULT_THRESHOLD,
    min_tnr: float = DEFAULT_THRESHOLD,
    strict: bool = False,
) -> Job:
    """Stored verdicts are read back, so a rerun or a resumed run repeats no call."""
    lead.require(Role.LEAD)
    if not (0 <= min_tpr <= 1 and 0 <= min_tnr <= 1):
        raise BadInput("A threshold is a share between 0 and 1, such as 0.9.")
    question = version.evaluator.question
    deal_new_labels(question)
    standing = labels_in(question, pile)
    if not standing.labels:
        why = "".join(f" {count:,} are {reason}." for reason, count in standing.left_out.items())
        raise BadInput(
            f"The {pile} pile of {question.name} is empty, so there is nothing to measure.{why} "
            "Label traces, then split them into piles (`firstfault piles split`)."
        )

    judged = set(version.verdicts.values_list("trace", flat=True))
    traces = [revision.label.trace_id for revision in standing.labels.values()]
    waiting = [pk for pk in traces if pk not in judged]
    if waiting and version.kind == Kind.JUDGE:
        require_endpoint(ModelName.parse(version.config["model"]))
    params = {
        "version": version.pk,
        "labels": [revision.pk for revision in standing.labels.values()],
        "measurement": {
            "wording_id": question.wording.pk,
            "pile": pile,
            "pile_number": question.pile_number,
            "left_out": standing.left_out,
            "related_traces": related_in(question, pile),
            "min_tpr": min_tpr,
            "min_tnr": min_tnr,
            "strict": strict,
        },
    }
    steps = list(batches(waiting, 1 if version.kind == Kind.JUDGE else CHECKED_PER_STEP))
    with transaction.atomic():
        # Two runs of the same thing would race to pay for the same calls.
        same = jobs_of(lead).filter(kind=CALIBRATION.name, state=Job.State.RUNNING)
        for job in same.filter(params__version=version.pk, params__measurement__pile=pile):
            cancel_job(lead, job.pk)
        return start_job(lead, CALIBRATION, f"Running {version} on the {pile} pile", params, steps)


def _judge(job: Job, trace_ids: list[int]) -> int:
    return evaluate(version_for(job.started_by, job.params["version"]), trace_ids)


def _measure(job: Job) -> dict[str, Any]:
    version = version_for(job.started_by, job.params["version"])
    made = sum(step.result or 0 for step in job.steps.all())
    measurement = version.measurements.create(
        **job.params["measurement"],
        calls_made=made,
        calls_cached=len(job.params["labels"]) - made if version.kind == Kind.JUDGE else 0,
        run_by=job.started_by,
    )
    measurement.labels.set(job.params["labels"])
    _update_mode_status(measurement)
    url = reverse("measurement", args=[job.project.slug, measurement.pk])
    return {"url": url, "measurement": measurement.pk}


def _update_mode_status(measurement: Measurement) -> None:
    """A mode is measured while some evaluator's latest sealed run passes its gate."""
    mode = measurement.version.evaluator.question.mode
    if mode is None or measurement.pile != Pile.SEALED:
        return
    runs = Measurement.objects.filter(version__evaluator__question__mode=mode, pile=Pile.SEALED)
    latest = {run.version_id: run for run in runs.select_related("version").order_by("pk")}
    trusted = {run.version.kind for run in latest.values() if result_of(run).gate.passed}
    by_check, by_judge = Mode.Status.MEASURED_BY_CHECK, Mode.Status.MEASURED_BY_JUDGE
    if trusted:
        mode.status = by_check if trusted == {Kind.CHECK} else by_judge
    elif mode.status in (by_check, by_judge):
        mode.status = Mode.Status.OPEN
    mode.save(update_fields=["status"])


CALIBRATION = JobKind("calibrate", _judge, _measure)
