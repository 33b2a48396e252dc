"""Add judges, checks and imported verdicts. A known name gets a new version."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from calibration.checks import CHECKS
from calibration.models import Evaluator, EvaluatorVersion, Question, Verdict
from core.errors import BadInput
from core.llm.messages import ModelName
from core.lookup import one
from core.models import Member, Role
from core.projects import lock
from core.text import storable
from traces.import_report import ImportReport, of_one_judge, with_traces, without_contradictions
from traces.importers.rows import BadRow, VerdictRow

Kind = EvaluatorVersion.Kind


def versions_of(lead: Member) -> QuerySet[EvaluatorVersion]:
    lead.require(Role.LEAD)
    versions = EvaluatorVersion.objects.filter(evaluator__project=lead.project)
    return versions.select_related("evaluator__question").order_by("evaluator", "-number")


def version_for(lead: Member, version_id: int | str) -> EvaluatorVersion:
    return one(versions_of(lead), "such judge", pk=version_id)


def version_named(lead: Member, reference: str) -> EvaluatorVersion:
    """`NAME@2` is that version, and a bare name the latest."""
    name, _, number = reference.partition("@")
    known = ", ".join(map(str, versions_of(lead)))
    advice = f"This project has: {known}" if known else "`judge add` creates one"
    where = {"evaluator__name": name} | ({"number": number} if number else {})
    return one(versions_of(lead), f'judge "{reference}". {advice}', **where)


def add_judge(
    lead: Member, question: Question, name: str, prompt: str, model: ModelName
) -> EvaluatorVersion:
    if not prompt.strip():
        raise BadInput("The prompt is empty. Write the judge's instructions in plain words.")
    config = {"prompt": storable(prompt).strip(), "model": str(model)}
    return _add_version(lead, question, name, Kind.JUDGE, config)


def add_check(
    lead: Member, question: Question, name: str, check: str, options: Mapping[str, Any] = {}
) -> EvaluatorVersion:
    if check not in CHECKS:
        raise BadInput(f'There is no check "{check}". Choose from: {", ".join(CHECKS)}.')
    # Defaults are stored too, so that a version means the same after an upgrade.
    settled = CHECKS[check].read_options(options).model_dump(mode="json")
    return _add_version(lead, question, name, Kind.CHECK, {"check": check, "options": settled})


@transaction.atomic
def add_imported_verdicts(
    lead: Member,
    question: Question,
    name: str,
    file_name: str,
    rows: Iterable[VerdictRow | BadRow],
    *,
    skip_bad: bool = False,
) -> EvaluatorVersion:
    lead.require(Role.LEAD)
    report = ImportReport("verdict")
    pairs = without_contradictions(
        with_traces(lead, of_one_judge(rows, name), report),
        report,
        key=lambda row: row.trace_id,
        value=lambda row: row.verdict,
    )
    report.refuse_if_bad(len(pairs), skip_bad=skip_bad)
    if not pairs:
        raise BadInput(f"{file_name} holds no verdicts.")
    version = _add_version(lead, question, name, Kind.IMPORTED, {"file": storable(file_name)})
    Verdict.objects.bulk_create(
        Verdict(
            version=version,
            trace=trace,
            outcome=row.verdict,
            critique=row.critique,
            quote=row.quote or "",
        )
        for row, trace in pairs
    )
    return version


@transaction.atomic
def _add_version(
    lead: Member, question: Question, name: str, kind: Kind, config: dict[str, Any]
) -> EvaluatorVersion:
    lead.require(Role.LEAD)
    lock(lead.project)
    if not re.fullmatch(r"[^@]{1,100}", name) or not name.isprintable() or name != name.strip():
        raise BadInput("Give the judge a name of at most 100 characters, without an @.")
    evaluator, _ = Evaluator.objects.get_or_create(
        project=lead.project, name=name, defaults={"question": question}
    )
    if evaluator.question != question:
        raise BadInput(
            f'"{name}" already judges the question {evaluator.question.name}. Choose another name.'
        )
    number = evaluator.versions.count() + 1
    return evaluator.versions.create(number=number, kind=kind, config=config, written_by=lead)
