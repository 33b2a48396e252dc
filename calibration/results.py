"""What a measurement says, recomputed from its pinned labels and stored verdicts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from calibration.models import Answer, LabelRevision, Measurement, Pile, Review, Stage, Verdict
from calibration.parts import part_scores
from calibration.score import Score, cell_of
from calibration.sealing import is_retired, is_sealed, runs_on_same_pile
from core.errors import Forbidden
from core.lookup import one
from core.models import Member, Role
from core.stats.gate import Gate
from traces.models import Trace
from traces.store import batches


@dataclass(frozen=True)
class Comparison:
    """One trace's label beside its verdict."""

    label: LabelRevision
    verdict: Verdict

    @property
    def cell(self) -> str:
        return cell_of(self.label.verdict, self.verdict.outcome)

    @property
    def is_right(self) -> bool:
        return self.cell in ("tp", "tn")

    @property
    def trace(self) -> Trace:
        return self.label.label.trace

    def as_json(self) -> dict[str, Any]:
        return {
            "trace_id": self.label.label.trace.external_id,
            "label": self.label.verdict,
            "reason": self.label.reason,
            "verdict": self.verdict.outcome,
            "critique": self.verdict.critique,
            "quote": self.verdict.quote or None,
            "quote_is_invented": self.verdict.quote_is_invented,
            "scores": self.verdict.scores or None,
            "grade": self.verdict.grade or None,
        }


@dataclass(frozen=True)
class Result:
    measurement: Measurement
    score: Score
    as_first_labelled: Score  # differs from `score` if the run used corrected labels
    after_review: Score  # differs if its own review found wrong labels
    model_labelled: int
    versions_tried: int  # on its sealed pile so far
    written_after_reveal: bool

    @property
    def gate(self) -> Gate:
        run = self.measurement
        return self.score.gate(run.min_tpr, run.min_tnr, run.strict)

    @property
    def optimistic(self) -> bool:
        """Somebody who had seen this sealed pile's misses changed the judge or the labels."""
        is_corrected = self.score != self.as_first_labelled
        return self.written_after_reveal or (is_corrected and self.measurement.pile == Pile.SEALED)

    @property
    def is_reworded(self) -> bool:
        asked = self.measurement.wording
        return asked.meaning != asked.question.wording.meaning

    @property
    def is_outdated(self) -> bool:
        return self.is_reworded or self.measurement.version.lost_an_example

    @property
    def is_retired(self) -> bool:
        return is_retired(self.measurement)

    def as_json(self) -> dict[str, Any]:
        run = self.measurement
        return {
            "judge": str(run.version),
            "pile": run.pile,
            **self.score.as_json(),
            "gate": self.gate.as_json(),
            "calls": {"made": run.calls_made, "cached": run.calls_cached},
            "cost": {
                "dollars": None if run.cost is None else float(run.cost),
                "input_tokens": run.input_tokens,
                "output_tokens": run.output_tokens,
            },
            "parts": {name: score.as_json() for name, score in part_scores(run).items()},
            "left_out": run.left_out,
            "versions_tried": self.versions_tried,
            "optimistic": self.optimistic,
            "as_first_labelled": self.as_first_labelled.as_json(),
            "after_review": self.after_review.as_json(),
        }


def measurements_of(lead: Member) -> QuerySet[Measurement]:
    lead.require(Role.LEAD)
    runs = Measurement.objects.filter(version__evaluator__project=lead.project)
    return runs.select_related("version__evaluator__question", "wording").order_by("-pk")


def measurement_for(lead: Member, measurement_id: int) -> Measurement:
    return one(measurements_of(lead), "such measurement", pk=measurement_id)


def result_of(run: Measurement) -> Result:
    # Plain values and not `pinned`, since most pages add up several runs.
    columns = "pk", "label__trace", "verdict", "stage", "label__author__is_model"
    labels = run.labels.values_list(*columns)
    verdicts = _verdicts_on(run, (trace for _, trace, *_ in labels))
    outcomes = dict(pair for some in verdicts for pair in some.values_list("trace", "outcome"))
    findings, first = findings_on(run), _first_answers(run)
    measured, before, after = [], [], []
    for pk, trace, verdict, stage, _ in labels:
        answer, outcome = Answer(verdict), outcomes[trace]
        is_wrong = findings.get(pk) == Review.Finding.LABEL_WRONG
        measured.append((answer, outcome))
        before.append((first.get(trace, answer) if stage == Stage.REVIEWED else answer, outcome))
        after.append((answer.opposite if is_wrong else answer, outcome))
    written = run.version.created_at
    seen = Q(reveal__created_at__lt=written) | Q(is_telling=True, created_at__lt=written)
    on_pile = runs_on_same_pile(run)
    return Result(
        measurement=run,
        score=Score.of(measured),
        as_first_labelled=Score.of(before),
        after_review=Score.of(after),
        model_labelled=sum(by_model for *_, by_model in labels),
        versions_tried=on_pile.values("version").distinct().count(),
        written_after_reveal=on_pile.filter(seen).exists(),
    )


def findings_on(run: Measurement) -> dict[int, str]:
    """The latest finding on each reviewed disagreement, by its label revision."""
    reviews = Review.objects.filter(verdict__version=run.version_id, label__in=run.labels.all())
    return dict(reviews.exclude(finding="").order_by("pk").values_list("label", "finding"))


def comparisons_of(lead: Member, run: Measurement) -> list[Comparison]:
    lead.require(Role.LEAD)
    if is_sealed(run):
        raise Forbidden("This run is sealed. A lead can reveal it from its result page.")
    return pinned(run)


def disagreements_of(lead: Member, run: Measurement) -> list[Comparison]:
    """Missed failures first, then false alarms, then errors."""
    order = ["fn", "fp", "error_on_fail", "error_on_pass"]
    wrong = [each for each in comparisons_of(lead, run) if each.cell in order]
    return sorted(wrong, key=lambda each: order.index(each.cell))


def pinned(run: Measurement) -> list[Comparison]:
    """Sealed or not, so only for adding up. What a person sees comes from `comparisons_of`."""
    labels = run.labels.select_related("label__trace", "label__author").order_by("label__trace")
    verdicts = _verdicts_on(run, (label.label.trace_id for label in labels))
    by_trace = {verdict.trace_id: verdict for some in verdicts for verdict in some}
    return [Comparison(label, by_trace[label.label.trace_id]) for label in labels]


def score_of(comparisons: Iterable[Comparison]) -> Score:
    return Score.of((each.label.verdict, each.verdict.outcome) for each in comparisons)


def _verdicts_on(run: Measurement, trace_ids: Iterable[int]) -> list[QuerySet[Verdict]]:
    """By id: as a subquery, PostgreSQL may run it again for each of a monitor's many verdicts."""
    return [run.version.verdicts.filter(trace__in=ids) for ids in batches(trace_ids)]


def _first_answers(run: Measurement) -> dict[int, str]:
    """What each trace with a corrected label was labelled before any review."""
    corrections = Review.objects.filter(
        label__wording__question=run.wording.question_id,
        label__wording__meaning=run.wording.meaning,
        correction__isnull=False,
    )
    return dict(corrections.order_by("-pk").values_list("label__label__trace", "label__verdict"))
