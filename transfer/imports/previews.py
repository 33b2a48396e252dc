"""Preview how an upload will be read, and find what its page must ask first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from core.errors import BadInput
from core.models import Member
from core.text import counted
from traces.readers.entries import KINDS, TABLES
from traces.readers.file_groups import FileGroup
from traces.readers.reading import Doubt, Reading, Unsettled
from traces.readers.reviews.names import reviews_among
from traces.readers.rows import (
    BadRow,
    LabelRow,
    NoteRow,
    Preview,
    ReadOptions,
    TraceRow,
    VerdictRow,
)
from traces.store.queries import traces_named
from transfer.imports.files import ImportPlan, group_files_by_shape
from transfer.imports.opening_doubts import doubt_behind, doubts_behind
from transfer.imports.surveys import Survey, as_suggested, doubts_to_keep, still_open, survey
from transfer.imports.uploads import inputs_of
from transfer.models import Upload

SHOWN_TRACES = 3
SHOWN_REVIEWS = 8
COUNTED_ROWS = 5000  # the page is drawn anew after each choice, so it reads no further
COUNTED_TOOL_BYTES = 10_000_000  # a tool's export is read whole before its first trace comes


@dataclass
class Tally:
    """What reading an upload's files came to."""

    found: Counter[str] = field(default_factory=Counter)  # by noun, as in {"trace": 100}
    verdicts: Counter[str] = field(default_factory=Counter)  # as in {"fail": 25, "pass": 75}
    bad_rows: list[BadRow] = field(default_factory=list)
    is_whole: bool = True
    _trace_ids: set[str] = field(default_factory=set)

    def add(self, row: object) -> None:
        """Count a row. Several rows with one id are one trace."""
        if isinstance(row, BadRow):
            self.bad_rows.append(row)
        elif isinstance(row, NoteRow):
            self.found["note"] += 1
        elif isinstance(row, LabelRow | VerdictRow):
            self.found["label" if isinstance(row, LabelRow) else "verdict"] += 1
            self.verdicts[row.verdict.lower().replace("_", " ")] += 1
        elif isinstance(row, TraceRow) and row.record.id not in self._trace_ids:
            self.found["trace"] += 1
            if row.record.id:
                self._trace_ids.add(row.record.id)

    def count_known(self, lead: Member) -> int:
        """Count the traces whose id the project has already."""
        return len(traces_named(lead, self._trace_ids))

    @property
    def split(self) -> str:
        """How the labels or verdicts divide, as in `75 pass, 25 fail`."""
        return ", ".join(f"{count:,} {verdict}" for verdict, count in self.verdicts.most_common())

    def __str__(self) -> str:
        counts = " and ".join(counted(count, noun) for noun, count in self.found.items())
        return counts if self.is_whole or not counts else f"at least {counts}"


@dataclass
class UploadPreview:
    """All that an upload's page shows."""

    plan: ImportPlan
    problem: str = ""
    groups: list[FileGroup] = field(default_factory=list)
    group: FileGroup | None = None  # the files that are shown
    preview: Preview | None = None
    reading: Reading | None = None
    doubts: list[Doubt] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)

    @property
    def options(self) -> ReadOptions:
        """The options that the shown files are read with."""
        return self.group.options if self.group else self.plan.reading

    @property
    def rows(self) -> Sequence[object]:
        """The first rows that could be read."""
        rows = self.preview.rows if self.preview else []
        good = [row for row in rows if not isinstance(row, BadRow)]
        return good[: SHOWN_TRACES if self.plan.contents == "traces" else SHOWN_REVIEWS]

    @property
    def bad_rows(self) -> list[BadRow]:
        """The rows that could not be read. If none could, the first stands for them all."""
        return self.tally.bad_rows if self.tally.found else self.tally.bad_rows[:1]

    @property
    def is_remembered(self) -> bool:
        """Whether the files get a mapping or answers that the project remembers for their shape."""
        return bool(self.group and self.group.recalled)

    @property
    def offers(self) -> set[str]:
        """The extras that the page offers to take: `note`, `verdict` and `failure_code`.

        What was chosen for other files stays on offer. Nothing is offered from a tool's export,
        since its verdicts may be a model's.
        """
        extras = self.plan.extras
        taken = {"note": extras.notes, "failure_code": extras.modes, "verdict": extras.question}
        offers = {name for name, is_taken in taken.items() if is_taken}
        if self.preview is None or self.preview.format not in KINDS:
            return offers
        if self.plan.contents != "traces":
            return self.preview.fields.keys() & {"failure_code"}
        return offers | reviews_among([*self.preview.withheld, *self.preview.paths])

    @property
    def may_hold_reviews(self) -> bool:
        """Whether these are traces whose other columns could be notes or labels under any name."""
        if self.plan.contents != "traces" or self.preview is None:
            return False
        has_withheld = self.preview.format in KINDS and self.preview.withheld
        return bool(has_withheld or (self.preview.format in TABLES and self.preview.metadata))


def preview_upload(lead: Member, upload: Upload, shape: str = "") -> UploadPreview:
    """Preview the files of one shape, unless those of another have a question still to answer."""
    shown = UploadPreview(ImportPlan.from_json(upload.plan), problem=upload.refusal)
    inputs = inputs_of(upload)
    try:
        shown.groups = group_files_by_shape(lead, inputs, shown.plan)
    except BadInput as refusal:
        doubt = doubt_behind(refusal, inputs)
        shown.doubts = [doubt] if doubt else []
        shown.problem = "" if doubt else str(refusal)
        return shown
    previews = [_preview_group(shown, group) for group in shown.groups]
    asked_for = [each for each in previews if each.group and each.group.shape == shape]
    unfinished = [each for each in previews if each.doubts or each.problem]
    return [*asked_for, *unfinished, *previews][0]


def _preview_group(upload: UploadPreview, group: FileGroup) -> UploadPreview:
    """Preview one group of files, and add its rows to the tally that all the groups share."""
    shown = replace(upload, group=group)
    extras = shown.plan.extras
    try:
        surveyed = survey(group, extras)
        shown.doubts = _open_doubts(surveyed, group, shown.plan)
        shown.preview, shown.reading = surveyed.preview, surveyed.reading
        settled, _ = as_suggested(group, extras, shown.doubts)
        if shown.doubts:
            assumed = survey(settled, extras)
            shown.preview, shown.reading = assumed.preview, assumed.reading
        earlier_bad_rows = len(shown.tally.bad_rows)
        _count(settled, shown.preview, shown.tally)
        about_rows = doubts_behind(shown.tally.bad_rows[earlier_bad_rows:])
        shown.doubts = still_open([*shown.doubts, *about_rows], group)
    except Unsettled as late:
        shown.doubts = still_open([*shown.doubts, *late.reading.doubts], group)
        shown.tally.is_whole = False
    except BadInput as refusal:
        doubt = doubt_behind(refusal, group.inputs)
        shown.doubts = [doubt] if doubt else shown.doubts
        shown.problem = "" if shown.doubts else str(refusal)
        shown.reading = shown.reading or _reading_without_mapping(group)
        shown.tally.is_whole = False
    return shown


def _open_doubts(surveyed: Survey, group: FileGroup, plan: ImportPlan) -> list[Doubt]:
    bad_rows = [row for row in surveyed.preview.rows if isinstance(row, BadRow)]
    doubts = [*surveyed.reading.doubts, *plan.late_doubts_about(group), *doubts_behind(bad_rows)]
    return still_open(doubts, group)


def plan_with_options(plan: ImportPlan, group: FileGroup, options: ReadOptions) -> ImportPlan:
    """Change how a group is read, and keep the questions about it that are still to be asked."""
    if options == group.options:
        return plan
    try:
        raised = group.reading().doubts
    except BadInput:
        raised = []
    # Other doubts are raised again for as long as they matter.
    asked_once = ("map:input", "map:output", "map:expected", "map:id")
    about_columns = [doubt for doubt in raised if doubt.setting in asked_once]
    doubts = still_open([*about_columns, *plan.late_doubts_about(group)], group)
    kept = doubts_to_keep(doubts, group.options, options)
    return plan.with_options(group, options).with_late_doubts(group, kept)


def _count(group: FileGroup, preview: Preview, tally: Tally) -> None:
    size = sum(each.size for each in group.inputs)
    is_slow = preview.format not in KINDS and size > COUNTED_TOOL_BYTES
    rows = iter(preview.rows if is_slow else group.rows())
    for row in islice(rows, COUNTED_ROWS):
        tally.add(row)
    if is_slow or next(rows, None) is not None:
        tally.is_whole = False


def _reading_without_mapping(group: FileGroup) -> Reading | None:
    """Read the columns without the mapping, so that one which fails can still be corrected."""
    options = replace(group.options, mapping={})
    try:
        return FileGroup(group.contents, group.shape, group.inputs, options).reading()
    except BadInput:
        return None
