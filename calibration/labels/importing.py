"""Import labels, with the piles that their file puts them in."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from django.db import transaction

from calibration.labels.grid import question_about_mode
from calibration.labels.imported_labels import LabelDrafts
from calibration.labels.labelling import reinstate_labels
from calibration.labels.questions import ensure_question, find_question, questions_ever_of, reword
from calibration.labels.spot_answers import answer_spot_checks, still_needed
from calibration.models import Pile, Question
from calibration.models.labels import unspaced
from calibration.piles.from_file import take_piles_from_file, warnings_of_torn_groups
from calibration.piles.splitting import assign_piles_in_bulk, owe_piles
from core.errors import BadInput
from core.models import Member, Role
from core.models.archivable import called
from core.projects import UNNAMED_AUTHOR, authors_named, clean_name, lock_project
from core.text import counted
from traces.readers.rows import BadRow, LabelRow
from traces.store.import_report import ImportReport
from traces.store.pairing import NamedTraces, PairedTrace, without_contradictions

Pairs = list[tuple[LabelRow, PairedTrace]]


def import_labels(
    lead: Member,
    rows: Iterable[LabelRow | BadRow],
    question: str = "",
    *,
    author: str = "",
    skip_bad: bool = False,
) -> ImportReport:
    """Import labels, all of them or none, and give them piles. See `LabelImport`."""
    labels = LabelImport(lead, rows, question, author=author, skip_bad=skip_bad)
    labels.store()
    labels.assign_piles()
    return labels.report


class LabelImport:
    """Labels for `question`, or else for the question that each row names.

    A label from a grid always goes to its failure mode's question. `author` is the labeller for
    rows that name none. Only `store` makes other people's saves wait, so the steps before and after
    it do all that they can.
    """

    def __init__(
        self,
        lead: Member,
        rows: Iterable[LabelRow | BadRow],
        question: str = "",
        *,
        author: str = "",
        skip_bad: bool = False,
    ) -> None:
        lead.require(Role.LEAD)
        self.report = ImportReport("label")
        self._lead = lead
        self._rows = list(rows)
        self._asked_for = question
        self._author = author or UNNAMED_AUTHOR
        self._skip_bad = skip_bad
        self._traces = NamedTraces(lead, self._rows)
        self._questions: list[Question] = []
        self._with_piles_from_file: list[Question] = []

    @transaction.atomic
    def store(self) -> None:
        """Store all the labels with the piles that their rows name, or refuse them all."""
        lock_project(self._lead.project)
        self._traces.require_unchanged()
        for name, pairs in self._pairs_by_question().items():
            question = _question_to_fill(self._lead, name, pairs, self.report)
            self._store_labels(question, pairs)
            piles = {row.trace_id: Pile(row.pile) for row, _ in pairs if row.pile}
            if piles:
                self.report.warnings += take_piles_from_file(question, piles)
                self._with_piles_from_file.append(question)
            owe_piles(question)
            self._questions.append(question)

    def assign_piles(self) -> None:
        """Give the other labels their piles, once the transaction that stored them has ended.

        If this is interrupted they wait in neither pile, until the next start finishes it.
        """
        for question in self._questions:
            assign_piles_in_bulk(question)
        for question in self._with_piles_from_file:
            self.report.warnings += warnings_of_torn_groups(question)

    def _pairs_by_question(self) -> dict[str, Pairs]:
        """Pair each row with its trace, under the name of its question. Refuse bad rows."""
        lead, report = self._lead, self.report
        question = _name_of_question(lead, self._asked_for)
        rows = _with_questions_of_modes(lead, self._rows, report)
        rows = _rows_for_question(rows, question, report)

        def question_of(row: LabelRow) -> str:
            return (row.question if row.mode else question or row.question) or ""

        pairs = without_contradictions(
            self._traces.pair(rows, report),
            report,
            key=lambda row: (question_of(row), row.trace_id, row.author, row.by_model),
            value=lambda row: (row.verdict, row.reason, row.pile),
        )
        report.refuse_if_bad(len(pairs), skip_bad=self._skip_bad)
        by_question: dict[str, Pairs] = defaultdict(list)
        for row, trace in pairs:
            by_question[question_of(row)].append((row, trace))
        if "" in by_question:
            raise BadInput(
                "These labels do not say which question they answer. Name one (-q NAME)."
            )
        return by_question

    def _store_labels(self, question: Question, pairs: Pairs) -> None:
        """Store one question's labels, and pass them on to the spot checks that drew them."""
        report = self.report
        labels = LabelDrafts(self._lead, question, self._traces, [trace for _, trace in pairs])
        names = [(row.author or self._author, row.by_model) for row, _ in pairs]
        authors = authors_named(self._lead.project, names)
        for (row, trace), name in zip(pairs, names, strict=True):
            report.count(labels.take(row, trace, authors[name]))
        labels.save()
        answer_spot_checks(question, labels.spot_answers(), may_correct=True)
        if labels.drawn.intersection(trace.external_id for _, trace in pairs):
            report.warnings += still_needed(question)
        if labels.stale:
            reinstate_labels(question)
            report.warnings.append(
                f"{counted(labels.stale, 'label')} of {question.name} answered an earlier wording, "
                "and will not count until given again. If they answer today's, put its text in a "
                "question_text column."
            )


def _name_of_question(lead: Member, asked_for: str) -> str:
    """Return the name of the question that has this name or wording, or else what was asked for."""
    known = find_question(lead, asked_for) if asked_for else None
    return known.name if known else asked_for


def _with_questions_of_modes(
    lead: Member, rows: Iterable[LabelRow | BadRow], report: ImportReport
) -> list[LabelRow | BadRow]:
    """Give each label from a grid the name of its failure mode's question."""
    names: dict[str, str] = {}
    named: list[LabelRow | BadRow] = []
    for row in rows:
        if isinstance(row, LabelRow) and row.mode:
            if row.mode not in names:
                names[row.mode] = question_about_mode(lead, row.mode).name
            named.append(replace(row, question=names[row.mode]))
        else:
            named.append(row)
    if names:
        report.warnings.append(
            f"The grid's labels answer the questions of {counted(len(names), 'failure mode')}: "
            f"{', '.join(names.values())}."
        )
    return named


def _rows_for_question(
    rows: list[LabelRow | BadRow], question: str, report: ImportReport
) -> list[LabelRow | BadRow]:
    """Keep only the rows of the question asked for, if the file covers several."""
    named = {row.question for row in rows if isinstance(row, LabelRow)}
    if question not in named:
        return rows
    kept = [row for row in rows if isinstance(row, BadRow) or row.question in (None, question)]
    others = len(rows) - len(kept)
    if others:
        report.warnings.append(f"Left out {counted(others, 'label')} for other questions.")
    return kept


def _question_to_fill(lead: Member, name: str, pairs: Pairs, report: ImportReport) -> Question:
    """Return the question with this name, creating it if it is new. Refuse answers to another."""
    texts = list(dict.fromkeys(row.question_text for row, _ in pairs if row.question_text))
    is_new = called(questions_ever_of(lead), clean_name(name, "question")) is None
    question = ensure_question(lead, name, texts[0] if texts else "")
    if question.is_archived:
        report.warnings.append(
            f"The question {question.name} is archived, and takes these labels all the same. To "
            "use them, bring it back or merge it: see “Archived” on the Judges page."
        )
    if is_new:
        for text in texts[1:]:  # an export lists its stale labels first
            reword(lead, question, text)
    wordings = {unspaced(each.text) for each in question.wordings.all()}
    for text in texts:
        if unspaced(text) not in wordings:
            raise BadInput(
                f"Some labels answer “{text}”, but {name} asks “{question.wording.text}”. No "
                "label was imported. Import them into another question (-q NAME) or, if both "
                "mean the same, take the question_text column out of the file."
            )
    return question
