"""How often each failure mode occurs. Each trace counts once, under its first fault."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from annotate.models import Note, Outcome, Round
from annotate.notes import active_notes
from annotate.rounds import rounds_ever_of
from core.models import Member
from core.models.lookup import get_or_not_found
from core.stats.rate import Rate
from core.text import counted
from taxonomy.counts.counted_notes import counted_notes
from taxonomy.counts.population import population_of_all, population_of_round
from taxonomy.models import Mode
from taxonomy.modes import modes_of, placements_in
from traces.store.same_text import every_revision_of, is_on_current_text

# Where a trace counts, if not under a mode's code.
UNSORTED, FINE = "unsorted", "fine"


class FirstFault(NamedTuple):
    """The one note under which a trace counts."""

    under: str  # a mode's code, `UNSORTED` or `FINE`
    note_id: int
    trace_id: int
    read_at: datetime
    by_model: bool  # a model wrote the note
    is_suggested: bool  # a model or method chose its mode
    has_changed: bool  # the trace reads differently now


@dataclass(frozen=True)
class ModeCount:
    """The share of the traces read whose first fault is this mode."""

    mode: Mode
    rate: Rate
    noted_anywhere: int  # the traces with a note in this mode, as their first fault or not


@dataclass(frozen=True)
class ModeCounts:
    """The count of every mode, and which traces those counts speak of."""

    findings: Sequence[FirstFault]
    modes: list[ModeCount]  # the most frequent first
    unsorted: Rate  # traces with a fault that is in no mode yet
    fine: Rate
    population: str  # whom these rates speak of, in a sentence
    is_fair: bool
    round: Round | None

    @property
    def read(self) -> int:
        """The number of traces that were read."""
        return self.fine.total

    @property
    def caveats(self) -> list[str]:
        """Sentences that say how much of this is not a person's own work, or is out of date."""
        by_model = sum(finding.by_model for finding in self.findings)
        suggested = sum(each.is_suggested and not each.by_model for each in self.findings)
        changed = sum(finding.has_changed for finding in self.findings)
        sentences = [
            (by_model, "A model, not a person, wrote the note on {}."),
            (suggested, "For {}, the mode comes from an accepted suggestion, not a person's pick."),
            (changed, "For {}, the note is from before the trace changed."),
        ]
        return [sentence.format(counted(n, "trace")) for n, sentence in sentences if n]

    def rate_of(self, under: str) -> Rate:
        """Return the share of traces that count under a mode's code, `UNSORTED` or `FINE`."""
        return Rate(sum(finding.under == under for finding in self.findings), self.read)

    def as_json(self) -> dict[str, Any]:
        modes = [
            {
                "code": count.mode.code,
                "name": count.mode.name,
                "definition": count.mode.definition,
                "stage": count.mode.stage or None,
                "severity": count.mode.severity or None,
                "status": count.mode.status,
                "rate": count.rate.as_json(),
                "noted_anywhere": count.noted_anywhere,
            }
            for count in self.modes
        ]
        return {
            "modes": modes,
            "unsorted": self.unsorted.as_json(),
            "fine": self.fine.as_json(),
            "population": self.population,
            "is_fair": self.is_fair,
            "caveats": self.caveats,
        }


def count_modes(lead: Member, round: Round | None = None) -> ModeCounts:
    """Count the failure modes in one round, or in all that was read."""
    notes = active_notes(lead)
    if round:
        notes = notes.filter(trace__in=every_revision_of(lead.project_id, round.sample.items.all()))
    found = _first_faults(lead, notes)
    if round:
        population = population_of_round(round, len(found))
    else:
        population = population_of_all(lead, found.keys())
    hits = Counter(finding.under for finding in found.values())
    noted = _count_noted_traces(lead, notes)
    counts = [
        ModeCount(mode, Rate(hits[mode.code], len(found)), noted.get(mode.pk, 0))
        for mode in modes_of(lead)
    ]
    return ModeCounts(
        findings=sorted(found.values(), key=lambda finding: (finding.read_at, finding.note_id)),
        modes=sorted(counts, key=lambda count: -count.rate.hits),
        unsorted=Rate(hits[UNSORTED], len(found)),
        fine=Rate(hits[FINE], len(found)),
        population=population.sentence,
        is_fair=population.is_fair,
        round=round,
    )


def round_numbered(lead: Member, number: int | str | None) -> Round | None:
    """Return the round with this number, or None if no number is given."""
    return (
        get_or_not_found(rounds_ever_of(lead), f"round {number}", number=number) if number else None
    )


def _count_noted_traces(lead: Member, notes: QuerySet[Note]) -> dict[int, int]:
    """Count the traces that have one of these notes in each mode, by the mode's id."""
    # They are paired here, since PostgreSQL's plan for the join can be quadratic.
    mode_of = dict(placements_in(lead).values_list("note", "mode"))
    faults = notes.filter(outcome=Outcome.FAULT).values_list("pk", "trace__external_id")
    pairs = {(mode_of[note], name) for note, name in faults if note in mode_of}
    return Counter(mode for mode, _ in pairs)


def _first_faults(lead: Member, notes: QuerySet[Note]) -> dict[str, FirstFault]:
    """Find where each trace that was read counts, by its id."""
    rows = placements_in(lead).values_list("note", "mode__number", "suggested_by")
    places = {note: (f"FM-{number}", bool(by)) for note, number, by in rows}

    outdated = set(notes.exclude(is_on_current_text()).values_list("pk", flat=True))
    findings = {}
    columns = "trace__external_id", "outcome", "pk", "trace", "created_at", "author__is_model"
    for name, outcome, pk, trace, at, by_model in counted_notes(notes).values_list(*columns):
        under, is_suggested = FINE, False
        if outcome == Outcome.FAULT:
            under, is_suggested = places.get(pk, (UNSORTED, False))
        findings[name] = FirstFault(under, pk, trace, at, by_model, is_suggested, pk in outdated)
    return findings
