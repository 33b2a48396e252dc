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
from traces.store import batches, revisions_of, traces_named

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
    """Pair each row with the trace it names, or with the revision whose digest it has."""
    rows = list(rows)
    named = [row for row in rows if not isinstance(row, BadRow)]
    traces = traces_named(member, (row.trace_id for row in named))
    outdated = {
        row.trace_id
        for row in named
        if row.trace_id in traces and row.trace_digest not in (None, traces[row.trace_id].digest)
    }
    revisions = {
        (trace.external_id, trace.digest): trace
        for names in batches(outdated)
        for trace in revisions_of(member).filter(external_id__in=names)
    }
    left_out = []
    for row in rows:
        if isinstance(row, BadRow):
            report.rejected.append(row)
        elif row.trace_id not in traces:
            reason = f'this project has no trace "{row.trace_id}"; import the traces first'
            report.rejected.append(BadRow(row.place, reason))
        elif row.trace_digest in (None, traces[row.trace_id].digest):
            yield row, traces[row.trace_id]
        elif revision := revisions.get((row.trace_id, row.trace_digest or "")):
            yield row, revision
        else:
            left_out.append(row)
    if left_out:
        report.warnings.append(
            f"Left out {counted(len(left_out), report.noun)} whose trace has other content here, "
            f'such as {left_out[0].place} on "{left_out[0].trace_id}". To attach them to the '
            "current content all the same, remove their trace_digest."
        )


def of_one_judge(rows: Iterable[VerdictRow | BadRow], wanted: str) -> list[VerdictRow | BadRow]:
    """Of an export with several judges, the verdicts of `NAME@2`, or of NAME's latest version."""
    rows = list(rows)
    judges = {row.judge for row in rows if isinstance(row, VerdictRow) and row.judge}
    if len(judges) < 2:
        return rows
    named = [judge for judge in judges if wanted in (judge, judge.partition("@")[0])]
    if not named:
        raise BadInput(
            f"{rows[0].place.file} has the verdicts of {', '.join(sorted(judges))}, and none of "
            f'"{wanted}". Give the judge one of these names, without its @ and version.'
        )
    latest = max(named, key=lambda judge: (len(judge), judge))  # so that 10 comes after 9
    return [row for row in rows if isinstance(row, BadRow) or row.judge == latest]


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
        earlier, _ = first.setdefault((trace.pk, key(row)), (row, trace))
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
