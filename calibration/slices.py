"""A measurement split by a metadata field, without giving away single sealed verdicts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from calibration.models import Answer, LabelRevision, Measurement, Pile, Question
from calibration.piles import deal_new_labels, labels_in
from calibration.results import Comparison, pinned, score_of
from calibration.score import Score
from calibration.sealing import is_sealed
from core.errors import BadInput
from core.models import Member, Role
from core.projects import lock
from core.stats.gate import Gate
from core.stats.rate import Rate
from traces.importers.values import as_text
from traces.metadata import leaves, lookup

NO_VALUE = "(none)"
SMALLER = "(smaller slices)"
MOST_VALUES = 30  # in a field that is worth offering
# A higher limit would withhold many ordinary rates: a sealed pile has only about 25 failures.
FEWEST_IN_SLICE = 3
WHY_WITHHELD = (
    "A sealed rate would give away the verdicts on one or two traces, by itself or by subtraction. "
    "Label more traces of the smallest slices, or reveal the disagreements."
)
RATES = {"tpr": Answer.FAIL, "tnr": Answer.PASS}

Group = frozenset[int]  # of trace ids


@dataclass(frozen=True)
class Slice:
    score: Score  # without the labels behind a withheld rate
    gate: Gate
    withheld: list[str]  # of `RATES`

    def as_json(self) -> dict[str, Any]:
        return self.score.as_json() | {"gate": self.gate.as_json(), "withheld": self.withheld}

    def text_of(self, name: str) -> str:
        rate: Rate = getattr(self.score, name)
        return "sealed (too few labels)" if name in self.withheld else str(rate)


def slice_fields(labels: Iterable[LabelRevision]) -> list[str]:
    """The fields that divide these traces into a few groups."""
    values: dict[str, set[str]] = defaultdict(set)
    for label in labels:
        for path, value in leaves(label.label.trace.metadata):
            values[path].add(slice_name(value))
    return sorted(path for path, seen in values.items() if 1 < len(seen) <= MOST_VALUES)


def slice_name(value: Any) -> str:
    return NO_VALUE if value is None else as_text(value)


def require_slice_field(lead: Member, question: Question, pile: Pile, field: str) -> None:
    """For asking before a run is paid for."""
    lead.require(Role.LEAD)
    deal_new_labels(question)
    if labels := list(labels_in(question, pile).labels.values()):
        _require_field(labels, field)


def slices_of(run: Measurement, field: str) -> dict[str, Slice]:
    comparisons = pinned(run)
    _require_field([each.label for each in comparisons], field)
    sealed = is_sealed(run)
    slices = _split(comparisons, field, pooled=sealed)
    withheld: dict[str, list[str]] = {value: [] for value in slices}
    if sealed:
        earlier = _remember(run.wording.question, field)
        splits = [*(_split(comparisons, each, pooled=True) for each in earlier), slices]
        for rate, answer in RATES.items():
            shown = _safe_to_show(splits, answer)
            for value, members in slices.items():
                if (group := _group(members, answer)) and group not in shown:
                    withheld[value].append(rate)

    def slice_of(value: str) -> Slice:
        hidden = {RATES[rate] for rate in withheld[value]}
        score = score_of(each for each in slices[value] if each.label.verdict not in hidden)
        return Slice(score, score.gate(run.min_tpr, run.min_tnr, run.strict), withheld[value])

    return {value: slice_of(value) for value in sorted(slices)}


def _require_field(labels: list[LabelRevision], field: str) -> None:
    if all(lookup(label.label.trace.metadata, field) is None for label in labels):
        known = ", ".join(slice_fields(labels))
        advice = f" Choose from: {known}." if known else ""
        raise BadInput(f'No trace of this pile has a metadata field "{field}".{advice}')


def _split(
    comparisons: list[Comparison], field: str, *, pooled: bool
) -> dict[str, list[Comparison]]:
    slices: dict[str, list[Comparison]] = defaultdict(list)
    for each in comparisons:
        slices[slice_name(lookup(each.trace.metadata, field))].append(each)
    if pooled:
        small = [value for value, members in slices.items() if len(members) < FEWEST_IN_SLICE]
        if rest := [each for value in small for each in slices.pop(value)]:
            slices[SMALLER] += rest
    return dict(slices)


@transaction.atomic
def _remember(question: Question, field: str) -> list[str]:
    """The fields that this sealed pile was split by before `field` first was."""
    lock(question.project)
    question.refresh_from_db(fields=["sliced_by"])
    fields: list[str] = question.sliced_by
    if field not in fields:
        fields.append(field)
        question.save(update_fields=["sliced_by"])
    return fields[: fields.index(field)]


def _group(comparisons: Iterable[Comparison], answer: Answer) -> Group:
    return frozenset(each.trace.pk for each in comparisons if each.label.verdict == answer)


def _safe_to_show(splits: list[dict[str, list[Comparison]]], answer: Answer) -> set[Group]:
    """The last split's groups whose counts, less any count known before, single out no traces."""
    everything = _group((each for members in splits[0].values() for each in members), answer)
    known = {Group(), everything}

    def is_safe(group: Group) -> bool:
        nested = (other for other in known if other <= group or group <= other)
        return group in known or not any(len(group ^ other) < FEWEST_IN_SLICE for other in nested)

    shown: list[Group] = []
    for split in splits:
        groups = sorted((_group(members, answer) for members in split.values()), key=len)
        shown = [group for group in groups if group and is_safe(group)]
        while not is_safe(everything.difference(*shown)):  # the total would tell the rest
            shown.pop(0)
        for group in (*shown, everything.difference(*shown)):
            known |= {group, everything - group}
    return set(shown)
