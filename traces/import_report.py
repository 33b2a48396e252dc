"""What an import did, for traces, notes, labels and verdicts alike."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from core.errors import BadInput
from core.models import Member
from core.models.revised import Saved
from core.text import counted
from traces.importers.rows import BadRow, LabelRow, NoteRow, VerdictRow
from traces.models import Trace
from traces.store import traces_named

SHOWN_REJECTIONS = 5

Row = TypeVar("Row", NoteRow, LabelRow, VerdictRow)


@dataclass
class ImportReport:
    noun: str
    added: int = 0
    unchanged: int = 0
    revised: int = 0
    rejected: list[BadRow] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def count(self, saved: Saved) -> None:
        setattr(self, saved, getattr(self, saved) + 1)

    def refuse_if_bad(self, good: int, *, skip_bad: bool) -> None:
        self.rejected.sort(key=lambda row: (row.place.file, row.place.line))
        if self.rejected and not (skip_bad and good):
            raise BadRows(self.noun, self.rejected, good)

    def __str__(self) -> str:
        parts = [f"{counted(self.added, self.noun)} added"]
        parts += [f"{self.revised:,} revised"] if self.revised else []
        parts += [f"{self.unchanged:,} already here"] if self.unchanged else []
        parts += [f"{len(self.rejected):,} skipped"] if self.rejected else []
        return " ".join([", ".join(parts) + ".", *self.warnings])

    def as_json(self) -> dict[str, Any]:
        rejected = [
            {"file": row.place.file, "line": row.place.line, "reason": row.reason}
            for row in self.rejected
        ]
        counts = {"added": self.added, "unchanged": self.unchanged, "revised": self.revised}
        return counts | {"rejected": rejected, "warnings": self.warnings}


def lines_about(rejected: list[BadRow]) -> list[str]:
    lines = [f"{row.place}: {row.reason}." for row in rejected[:SHOWN_REJECTIONS]]
    if len(rejected) > SHOWN_REJECTIONS:
        lines.append(f"And {len(rejected) - SHOWN_REJECTIONS:,} more.")
    return lines


class BadRows(BadInput):
    def __init__(self, noun: str, rejected: list[BadRow], good: int) -> None:
        advice = f"Nothing was imported. Correct {'it' if len(rejected) == 1 else 'them'}"
        if good:
            advice += f", or skip bad rows (--skip-bad) to import the other {good:,}"
        super().__init__("\n".join([*lines_about(rejected), advice + "."]))
        self.report = ImportReport(noun, rejected=rejected)


def with_traces(
    member: Member, rows: Iterable[Row | BadRow], report: ImportReport
) -> Iterator[tuple[Row, Trace]]:
    """Pair each row with the trace it names. The others go into the report."""
    rows = list(rows)
    traces = traces_named(member, (row.trace_id for row in rows if not isinstance(row, BadRow)))
    for row in rows:
        if isinstance(row, BadRow):
            report.rejected.append(row)
        elif row.trace_id in traces:
            yield row, traces[row.trace_id]
        else:
            reason = f'this project has no trace "{row.trace_id}"; import the traces first'
            report.rejected.append(BadRow(row.place, reason))


def without_contradictions(
    pairs: Iterable[tuple[Row, Trace]],
    report: ImportReport,
    *,
    key: Callable[[Row], Hashable],
    value: Callable[[Row], object],
) -> list[tuple[Row, Trace]]:
    """Two rows that say different things under one key would silently lose one of them."""
    first: dict[Hashable, tuple[Row, Trace]] = {}
    for row, trace in pairs:
        earlier, _ = first.setdefault(key(row), (row, trace))
        if earlier is row:
            continue
        if value(earlier) == value(row):
            report.unchanged += 1
        else:
            reason = (
                f"{earlier.place.unit} {earlier.place.line} has a different {report.noun} for "
                f'"{row.trace_id}"; keep one of the two'
            )
            report.rejected.append(BadRow(row.place, reason))
    return list(first.values())
