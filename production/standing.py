"""What the monitors make of a trace: its verdicts, failure codes and confidence."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from calibration.models import Question, Verdict
from calibration.piles import sealed_ids
from calibration.trust import Trust, trust
from core.models import Member, Role
from production.models import Monitor, Scoring, Unseen
from taxonomy.models import Mode
from traces.models import Trace

State = Scoring.State
ALL_PASSED, ADVISORY_FAILED, BLOCKING_FAILED = 1.0, 0.5, 0.0


@dataclass(frozen=True)
class Watcher:
    """A monitor, with what is said wherever its verdicts appear."""

    monitor: Monitor

    @property
    def question(self) -> Question:
        return self.monitor.version.evaluator.question

    @cached_property
    def trust(self) -> Trust:
        return trust(self.monitor.version)

    @cached_property
    def mode(self) -> Mode | None:
        """The question's failure mode, or the one that has been merged into."""
        mode = self.question.mode
        while mode and mode.merged_into:
            mode = Mode.objects.get(project=mode.project_id, number=mode.merged_into)
        return mode

    @property
    def overridden_by(self) -> str | None:
        lead = self.monitor.overridden_by
        return lead.author.name if lead and not self.trust.is_trusted else None

    def as_json(self) -> dict[str, Any]:
        return {
            "judge": str(self.monitor),
            "kind": self.monitor.version.kind,
            "failure_code": self.mode and self.mode.code,
            "trust": self.trust.level.value,
            "overridden_by": self.overridden_by,
        }


@dataclass(frozen=True)
class Opinion:
    watcher: Watcher
    scoring: Scoring
    verdict: Verdict | None  # none until the trace has had its turn

    def as_json(self) -> dict[str, Any]:
        return self.watcher.as_json() | {
            "blocking": self.scoring.is_blocking,
            "verdict": self.verdict and self.verdict.outcome,
            "critique": self.verdict and self.verdict.critique,
            "quote": (self.verdict and self.verdict.quote) or None,
        }


@dataclass(frozen=True)
class Standing:
    trace: Trace
    opinions: list[Opinion]
    is_partial: bool  # a monitor has yet to see the trace, or must keep its verdict sealed

    @property
    def failures(self) -> list[Opinion]:
        return [each for each in self.opinions if each.scoring.state == State.FAIL]

    @property
    def confidence(self) -> float | None:
        states = {each.scoring.state for each in self.opinions}
        if self.is_partial or not states or states.intersection(Scoring.UNDECIDED):
            return None
        if any(each.scoring.is_blocking for each in self.failures):
            return BLOCKING_FAILED
        return ADVISORY_FAILED if self.failures else ALL_PASSED

    def as_json(self) -> dict[str, Any]:
        modes = {mode.number: mode.code for each in self.failures if (mode := each.watcher.mode)}
        return {
            "verdicts": [each.as_json() for each in self.opinions],
            "failure_codes": [modes[number] for number in sorted(modes)],
            "confidence": self.confidence,
        }


def monitors_of(lead: Member) -> QuerySet[Monitor]:
    """The stopped ones too, whose verdicts stay."""
    lead.require(Role.LEAD)
    related = ("project", "version__evaluator__question__mode", "overridden_by__author", "job")
    return Monitor.objects.filter(project=lead.project).select_related(*related).order_by("pk")


def sealed_traces(question: Question, among: Sequence[int] | None = None) -> QuerySet[Trace, int]:
    """The ids of every revision."""
    pool = Q(project=question.project_id) if among is None else Q(pk__in=among)
    sealed = Trace.objects.filter(pool, external_id__in=sealed_ids(question))
    return sealed.values_list("pk", flat=True)


def is_unseen(project_id: int, trace: str) -> Exists:
    """Whether a monitor has yet to come to the trace whose id is in the outer field `trace`."""
    stretches = Unseen.objects.filter(monitor__project=project_id)
    return Exists(stretches.filter(first__lte=OuterRef(trace), last__gte=OuterRef(trace)))


def standing_json(lead: Member, trace: Trace) -> dict[str, Any]:
    """`{"verdicts", "failure_codes", "confidence"}`. A verdict is null while it is awaited."""
    return standings_of(lead, [trace])[0].as_json()


def lowest_confidence_json(lead: Member, limit: int = 10) -> list[dict[str, Any]]:
    """Each is a trace's standing, with its `trace_id` and the start of its input."""
    return [
        {"trace_id": each.trace.external_id, "preview": each.trace.preview} | each.as_json()
        for each in lowest_confidence(lead, limit)
    ]


def standings_of(lead: Member, traces: Sequence[Trace]) -> list[Standing]:
    """For a few hundred traces at a time."""
    watchers = {monitor.pk: Watcher(monitor) for monitor in monitors_of(lead)}
    ids = [trace.pk for trace in traces]
    asked = Trace.objects.filter(pk__in=ids)
    # Read first: a monitor that comes to a trace in between then counts as late, not as absent.
    partial = set(asked.filter(is_unseen(lead.project_id, "pk")).values_list("pk", flat=True))
    sealed = {each: set(sealed_traces(each, among=ids)) for each in _questions(watchers.values())}
    partial.update(*sealed.values())

    scorings = list(Scoring.objects.filter(trace__in=ids).order_by("monitor"))
    versions = {watcher.monitor.version_id for watcher in watchers.values()}
    verdicts = {
        (verdict.version_id, verdict.trace_id): verdict
        for verdict in Verdict.objects.filter(version__in=versions, trace__in=ids)
    }
    opinions: dict[int, dict[int, Opinion]] = defaultdict(dict)
    for scoring in scorings:
        watcher = watchers.get(scoring.monitor_id)
        if watcher and scoring.trace_id not in sealed[watcher.question]:
            version = watcher.monitor.version
            verdict = verdicts.get((version.pk, scoring.trace_id))
            # Of an evaluator's monitors, the latest speaks.
            opinions[scoring.trace_id][version.evaluator_id] = Opinion(watcher, scoring, verdict)
    return [Standing(each, [*opinions[each.pk].values()], each.pk in partial) for each in traces]


def lowest_confidence(lead: Member, limit: int, *conditions: Exists) -> list[Standing]:
    """Traces below 1.0: the lowest first, then the newest. Conditions are on a `Scoring`."""
    watchers = [Watcher(monitor) for monitor in monitors_of(lead)]
    failed = Scoring.objects.filter(*conditions, state=State.FAIL, trace__state=Trace.State.CURRENT)
    for question in _questions(watchers):
        failed = failed.exclude(trace__external_id__in=sealed_ids(question))

    found: list[tuple[bool, date, int]] = []
    beside = Scoring.objects.filter(trace=OuterRef("trace"))
    for monitor in (watcher.monitor for watcher in watchers):
        its = failed.filter(monitor=monitor).exclude(is_unseen(lead.project_id, "trace"))
        its = its.exclude(Exists(beside.filter(state__in=Scoring.UNDECIDED)))
        later = [
            each.monitor.pk
            for each in watchers
            if each.monitor.version.evaluator_id == monitor.version.evaluator_id
            and each.monitor.pk > monitor.pk
        ]
        its = its.exclude(Exists(beside.filter(monitor__in=later)))
        found += its.order_by("-day", "-lot").values_list("is_blocking", "day", "trace")[:limit]
    ids = list(dict.fromkeys(pk for _, _, pk in sorted(found, reverse=True)))[:limit]
    traces = Trace.objects.in_bulk(ids)
    standings = standings_of(lead, [traces[pk] for pk in ids if pk in traces])
    return sorted(standings, key=lambda each: each.confidence or 0)


def _questions(watchers: Iterable[Watcher]) -> set[Question]:
    return {watcher.question for watcher in watchers}
