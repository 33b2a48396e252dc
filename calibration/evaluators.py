"""Define evaluators and add them. A known name gets a new version."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from calibration.checks import check_named
from calibration.checks.command import fingerprints
from calibration.definitions import (
    CodeCheck,
    Command,
    Definition,
    Imported,
    Judge,
    Pipeline,
    PipelinePart,
    read_definition,
)
from calibration.judging import Example, as_text
from calibration.models import Evaluator, EvaluatorVersion, Question, Suggestion, Verdict
from calibration.outcome import Finding, Outcome
from calibration.piles import build_examples, refuse_if_quoting_sealed
from calibration.questions import show_expected
from core.errors import BadInput, Forbidden
from core.llm.messages import ModelName
from core.lookup import one
from core.models import Member, Role
from core.projects import lock
from core.text import storable
from traces.import_report import ImportReport, of_one_judge, with_traces, without_contradictions
from traces.importers.rows import BadRow, VerdictRow

Kind = EvaluatorVersion.Kind
LONGEST_PROMPT = 50_000
MOST_EXAMPLES = 10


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


def definition_of(version: EvaluatorVersion, trace_ids: Sequence[int] = ()) -> Definition:
    """Imported verdicts are rows, which are read for the traces about to be asked about."""
    if version.kind != Kind.IMPORTED:
        return read_definition(version.kind, version.config)
    rows = version.verdicts.filter(trace__in=trace_ids).select_related("trace")
    findings = {
        row.trace.external_id: Finding(Outcome(row.outcome), row.critique, row.quote or None)
        for row in rows
    }
    return Imported(file=version.config["file"], findings=findings)


def define_judge(
    lead: Member,
    question: Question,
    prompt: str,
    model: ModelName,
    *,
    examples: Sequence[str] = (),
    needs: Sequence[str] = (),
    scope: Sequence[str] = (),
) -> Judge:
    """`examples` are the ids of build-pile traces."""
    lead.require(Role.LEAD)
    prompt = storable(prompt).strip()
    if not prompt:
        raise BadInput("The prompt is empty. Write the judge's instructions in plain words.")
    _require_usable(question, prompt)
    return Judge(
        prompt=prompt,
        model=str(model),
        examples=_examples(lead, question, examples),
        needs=[storable(name) for name in needs],
        scope=list(scope),
        **question.wording.sight,
    )


def define_rubric(lead: Member, question: Question, config: Mapping[str, Any]) -> Definition:
    """`config` has a `model`, and whatever differs from the usual rubric."""
    lead.require(Role.LEAD)
    definition = read_definition(Kind.RUBRIC, {**config, "hidden": question.wording.hidden})
    for judge in definition.judges:
        _require_usable(question, judge.written)
    return definition


def define_check(
    question: Question, check: str, options: Mapping[str, Any], scope: Sequence[str] = ()
) -> CodeCheck:
    # Defaults are stored too, so that a version means the same after an upgrade.
    settled = check_named(check).read_options(options).model_dump(mode="json")
    if re.search(r"(?<!\\)\\u0000", json.dumps(settled)):
        raise BadInput(f"Check {check}: an option holds a NUL character. Remove it.")
    return CodeCheck(check=check, options=settled, scope=list(scope), **question.wording.sight)


def define_command(
    question: Question, line: str, timeout: float, scope: Sequence[str] = ()
) -> Command:
    """It will run in this process's working folder."""
    try:
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError as error:
        raise BadInput(f"The command cannot be read: {error}.") from None
    if not words or not shutil.which(words[0]):
        raise BadInput(f'There is no program "{words[0] if words else ""}" to run.')
    if shell_word := {"|", "||", "&&", ";", "<", ">"}.intersection(words):
        raise BadInput(f"The command runs without a shell, so put {shell_word.pop()} in a script.")
    folder = str(Path.cwd())
    return Command(
        command=words,
        folder=folder,
        timeout=timeout,
        files=fingerprints(words, folder),
        scope=list(scope),
        **question.wording.sight,
    )


def define_pipeline(
    question: Question, parts: Sequence[EvaluatorVersion], scope: Sequence[str] = ()
) -> Pipeline:
    if not parts:
        raise BadInput("A pipeline needs at least one part.")
    for part in parts:
        if part.evaluator.question != question:
            raise BadInput(f"{part} is for another question. Add it to {question.name} first.")
    copies = [
        PipelinePart(name=str(part), kind=Kind(part.kind), config=part.config)
        for part in dict.fromkeys(parts)
    ]
    return Pipeline(parts=copies, scope=list(scope))


def add_judge(
    lead: Member, question: Question, name: str, prompt: str, model: ModelName, **extras: Any
) -> EvaluatorVersion:
    return add_version(lead, question, name, define_judge(lead, question, prompt, model, **extras))


def add_check(
    lead: Member, question: Question, name: str, check: str, options: Mapping[str, Any] = {}
) -> EvaluatorVersion:
    return add_version(lead, question, name, define_check(question, check, options))


def offline_version(lead: Member, version: EvaluatorVersion) -> EvaluatorVersion:
    """A pipeline without its judges is another evaluator, which earns trust of its own."""
    whole = definition_of(version)
    if not whole.judges:
        return version
    if not isinstance(whole, Pipeline) or len(whole.judges) == len(whole.parts):
        raise BadInput(f"{version} has no part that runs without a model.")
    rest = Pipeline(parts=[p for p in whole.parts if not p.asks_a_model], scope=whole.scope)
    name, question = f"{version.evaluator.name[:90]}-offline", version.evaluator.question
    earlier = versions_of(lead).filter(evaluator__name=name, evaluator__question=question)
    same = next((each for each in earlier if each.config == rest.config), None)
    return same or add_version(lead, question, name, rest, from_terminal=True)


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
    version = add_version(lead, question, name, Imported(file=storable(file_name)))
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
def add_version(
    lead: Member,
    question: Question,
    name: str,
    definition: Definition,
    *,
    suggestion: Suggestion | None = None,
    from_terminal: bool = False,
) -> EvaluatorVersion:
    """Only who has a terminal on the machine may choose what programs it runs."""
    lead.require(Role.LEAD)
    if not from_terminal:
        refuse_commands(definition)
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
    if definition.shows_expected:
        show_expected(lead, question)
    number = evaluator.versions.count() + 1
    return evaluator.versions.create(
        number=number,
        kind=definition.kind,
        config=definition.config,
        suggestion=suggestion,
        written_by=lead,
    )


def refuse_commands(definition: Definition) -> None:
    if definition.runs_a_command:
        raise Forbidden("A command can be added or copied only with `firstfault judge add`.")


def _require_usable(question: Question, prompt: str) -> None:
    if len(prompt) > LONGEST_PROMPT:
        raise BadInput(
            f"The prompt has {len(prompt):,} characters; the limit is {LONGEST_PROMPT:,}."
        )
    if storable(prompt) != prompt:
        raise BadInput("The prompt holds a NUL character. Remove it.")
    refuse_if_quoting_sealed(question, prompt)


def _examples(lead: Member, question: Question, trace_ids: Sequence[str]) -> list[Example]:
    if not trace_ids:
        return []
    if len(set(trace_ids)) > MOST_EXAMPLES:
        raise BadInput(f"Choose at most {MOST_EXAMPLES} examples: each is sent with every trace.")
    labels = {each.label.trace.external_id: each for each in build_examples(lead, question)}
    examples = []
    for trace_id in dict.fromkeys(trace_ids):
        if not (label := labels.get(trace_id)):
            raise BadInput(
                f'"{trace_id}" cannot be an example. Examples come from the build pile, and have '
                "no relative in the sealed pile."
            )
        text = as_text(question.wording.shown(label.label.trace.record))
        verdict = label.verdict.upper()
        examples.append(Example(trace_id=trace_id, text=text, verdict=verdict, reason=label.reason))
    return examples
