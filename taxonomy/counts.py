"""How often each failure mode occurs. Each trace counts once, under its first fault."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import OuterRef

from annotate.models import Outcome, Round
from annotate.notes import notes_of
from core.models import Member
from core.stats.rate import Rate
from taxonomy.models import Mode, Placement
from taxonomy.modes import modes_of
from traces.models import Sample
from traces.store import traces_of


@dataclass(frozen=True)
class ModeCount:
    mode: Mode
    rate: Rate


@dataclass(frozen=True)
class Tally:
    modes: list[ModeCount]  # the most frequent first
    unsorted: Rate  # traces with a fault that is in no mode yet
    fine: Rate
    population: str  # whom these rates speak of, in a sentence

    @property
    def read(self) -> int:
        return self.fine.total

    def as_json(self) -> dict[str, Any]:
        modes = [
            {
                "code": count.mode.code,
                "name": count.mode.name,
                "definition": count.mode.definition,
                "status": count.mode.status,
                "rate": count.rate.as_json(),
            }
            for count in self.modes
        ]
        rest = {"unsorted": self.unsorted.as_json(), "fine": self.fine.as_json()}
        return {"modes": modes, **rest, "population": self.population}


def tally(lead: Member) -> Tally:
    modes = list(modes_of(lead))
    placed = Placement.objects.filter(note=OuterRef("pk")).values("mode")
    notes = notes_of(lead).exclude(outcome=Outcome.LATER).annotate(mode=placed)
    # Where two readers sorted one trace differently: a person before a model, then the earlier.
    notes = notes.order_by("author__is_model", "created_at", "pk")

    read: set[str] = set()
    first_fault: dict[str, int | None] = {}
    for trace, outcome, mode in notes.values_list("trace__external_id", "outcome", "mode"):
        read.add(trace)
        if outcome == Outcome.FAULT and first_fault.get(trace) is None:
            first_fault[trace] = mode

    hits = Counter(first_fault.values())
    counts = [ModeCount(mode, Rate(hits[mode.pk], len(read))) for mode in modes]
    return Tally(
        modes=sorted(counts, key=lambda count: -count.rate.hits),
        unsorted=Rate(hits[None], len(read)),
        fine=Rate(len(read) - len(first_fault), len(read)),
        population=_population(lead, read),
    )


def _population(lead: Member, read: set[str]) -> str:
    total = traces_of(lead).count()
    if not read:
        return "No trace has been read yet."
    if len(read) >= total:
        return f"All {total:,} traces of this project were read."
    rounds = Round.objects.filter(project=lead.project, sample__method=Sample.Method.RANDOM)
    drawn = set(rounds.values_list("assignments__trace__external_id", flat=True))
    first = rounds.select_related("sample").order_by("pk").first()
    if first and read == drawn and first.sample.population_size == total:
        return f"The {len(read):,} traces read are a random sample of this project's {total:,}."
    return (
        f"The {len(read):,} traces read are not a completed random sample of this project's "
        f"{total:,}, so these shares may not hold for the rest."
    )
