"""What a measurement says, recomputed from its pinned labels and stored verdicts."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from calibration.models import LabelRevision, Measurement, Pile, Reveal, Verdict
from calibration.parts import part_scores
from calibration.score import Score, cell_of
from core.errors import BadInput, Forbidden
from core.lookup import one
from core.models import Member, Role
from core.stats.gate import Bar, Gate
from traces.metadata import lookup

# A smaller slice of an unrevealed pile would give away single verdicts.
SMALLEST_SEALED_SLICE = 5


@dataclass(frozen=True)
class Comparison:
    """One trace's label beside its verdict."""

    label: LabelRevision
    verdict: Verdict

    @property
    def cell(self) -> str:
        return cell_of(self.label.verdict, self.verdict.outcome)

    def as_json(self) -> dict[str, Any]:
        return {
            "trace_id": self.label.label.trace.external_id,
            "label": self.label.verdict,
            "reason": self.label.reason,
            "verdict": self.verdict.outcome,
            "critique": self.verdict.critique,
            "quote": self.verdict.quote or None,
            "quote_is_invented": self.verdict.quote_is_invented,
        }


@dataclass(frozen=True)
class Result:
    measurement: Measurement
    score: Score
    model_labelled: int
    versions_tried: int  # on this sealed pile, up to and with this one
    optimistic: bool  # written after somebody had seen this sealed pile's misses

    @property
    def gate(self) -> Gate:
        run = self.measurement
        return Gate(Bar(self.score.tpr, run.min_tpr), Bar(self.score.tnr, run.min_tnr), run.strict)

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
        }


def measurements_of(lead: Member) -> QuerySet[Measurement]:
    lead.require(Role.LEAD)
    runs = Measurement.objects.filter(version__evaluator__project=lead.project)
    return runs.select_related("version__evaluator__question", "wording").order_by("-pk")


def measurement_for(lead: Member, measurement_id: int) -> Measurement:
    return one(measurements_of(lead), "such measurement", pk=measurement_id)


def result_of(run: Measurement) -> Result:
    comparisons = _comparisons(run)
    question, is_sealed = run.version.evaluator.question_id, run.pile == Pile.SEALED
    sealed_runs = Measurement.objects.filter(wording__question=question, pile=Pile.SEALED)
    tried = sealed_runs.filter(pk__lte=run.pk).values("version").distinct().count()
    seen_before = sealed_runs.filter(reveal__created_at__lt=run.version.created_at).exists()
    return Result(
        measurement=run,
        score=_score(comparisons),
        model_labelled=sum(each.label.label.author.is_model for each in comparisons),
        versions_tried=tried if is_sealed else 0,
        optimistic=is_sealed and seen_before,
    )


def slices_of(run: Measurement, field: str) -> dict[str, Score]:
    slices: dict[str, list[Comparison]] = defaultdict(list)
    for comparison in _comparisons(run):
        value = lookup(comparison.label.label.trace.metadata, field)
        slices["(none)" if value is None else str(value)].append(comparison)
    if list(slices) == ["(none)"]:
        raise BadInput(f'No trace of this pile has a metadata field "{field}".')
    if is_sealed(run):
        for value in [value for value in slices if len(slices[value]) < SMALLEST_SEALED_SLICE]:
            slices["(smaller slices)"] += slices.pop(value)
    return {value: _score(slices[value]) for value in sorted(slices)}


def is_sealed(run: Measurement) -> bool:
    return run.pile == Pile.SEALED and not Reveal.objects.filter(measurement=run).exists()


def reveal(lead: Member, run: Measurement) -> None:
    """Open a sealed run. Every version written afterwards scores optimistically on this pile."""
    lead.require(Role.LEAD)
    if run.pile == Pile.SEALED:
        Reveal.objects.get_or_create(measurement=run, defaults={"by": lead})


def comparisons_of(lead: Member, run: Measurement) -> list[Comparison]:
    lead.require(Role.LEAD)
    if is_sealed(run):
        raise Forbidden("This run is sealed. A lead can reveal it from its result page.")
    return _comparisons(run)


def disagreements_of(lead: Member, run: Measurement) -> list[Comparison]:
    """Missed failures first, then false alarms, then errors."""
    order = ["fn", "fp", "error_on_fail", "error_on_pass"]
    wrong = [each for each in comparisons_of(lead, run) if each.cell in order]
    return sorted(wrong, key=lambda each: order.index(each.cell))


def _comparisons(run: Measurement) -> list[Comparison]:
    labels = run.labels.select_related("label__trace", "label__author").order_by("label__trace")
    verdicts = run.version.verdicts.filter(trace__in=run.labels.values("label__trace"))
    by_trace = {verdict.trace_id: verdict for verdict in verdicts}
    return [Comparison(label, by_trace[label.label.trace_id]) for label in labels]


def _score(comparisons: list[Comparison]) -> Score:
    return Score.of((each.label.verdict, each.verdict.outcome) for each in comparisons)
