"""Where a trace, or what was written about it, is copied with no reference to show for it."""

import json
from collections.abc import Collection
from typing import Any

from django.db.models import Q, QuerySet

from annotate.models import Note, NoteRevision
from calibration.judge_file import UNMEASURED
from calibration.judging import as_text
from calibration.models import EvaluatorVersion, LabelRevision, PileMember, Wording
from calibration.runs import CALIBRATION
from calibration.trust import update_mode_status
from calibration.workbench.trials import TRIAL
from core.models import Job, Project, Step
from evals.models import CaseSet, SetVersion
from firstfault.erasing.mentions import mentioning
from taxonomy.grouping.by_model import EXAMPLE_LENGTH
from taxonomy.models import ProposedGroup
from traces.models import SpanGroup, Trace
from traces.store import batches, with_content


def texts_of(revisions: QuerySet[Trace]) -> set[str]:
    """Not the passages or the system prompt, which many traces share."""
    records = [trace.record for trace in with_content(revisions)]
    return {text for r in records for text in (r.question, r.answer, r.sent) if text}


def texts_around(project: Project, revisions: QuerySet[Trace]) -> set[str]:
    """What else a model may have been sent: the trace as a judge reads it, notes and reasons."""
    wordings = {tuple(w.hidden): w for w in Wording.objects.filter(question__project=project)}
    shown = {as_text(w.shown(t.record)) for t in with_content(revisions) for w in wordings.values()}
    notes = NoteRevision.objects.filter(note__trace__in=revisions)
    labels = LabelRevision.objects.filter(label__trace__in=revisions)
    return shown | {note.text[:EXAMPLE_LENGTH] for note in notes} | {each.reason for each in labels}


def rows_naming(project: Project, names: Collection[str]) -> list[QuerySet[Any]]:
    return [
        PileMember.objects.filter(question__project=project, external_id__in=names),
        SpanGroup.objects.filter(project=project, external_id__in=names),
    ]


def remove_examples(project: Project, names: Collection[str]) -> list[str]:
    """The one edit that a judge's version ever gets. Returns what to tell of it."""
    caveats = []
    for version in EvaluatorVersion.objects.filter(evaluator__project=project).order_by("pk"):
        if (config := without_examples(version.config, names)) != version.config:
            version.config, version.lost_an_example = config, True
            version.save(update_fields=["config", "lost_an_example"])
            update_mode_status(version.evaluator.question)
            caveats.append(
                f"{version} lost an example, and with it any trust that it had earned. "
                "Save it as the next version, and measure that."
            )
    sets = CaseSet.objects.filter(project=project)
    holders: list[CaseSet | SetVersion] = [*sets, *SetVersion.objects.filter(case_set__in=sets)]
    for holder in holders:  # these have copies of their judges
        before = json.loads(holder.settings)
        if (after := without_examples(before, names)) != before:
            for name, judge in after["judges"].items():
                if judge != before["judges"][name]:
                    judge["trust"] = UNMEASURED
                    judge.pop("measurement", None)
            holder.settings = json.dumps(after, ensure_ascii=False)
            holder.save(update_fields=["settings"])
    return caveats


def without_examples(config: Any, names: Collection[str]) -> Any:
    """At any depth, since a pipeline holds copies of its judges."""
    if isinstance(config, list):
        return [without_examples(each, names) for each in config if not _is_about(each, names)]
    if isinstance(config, dict):
        return {key: without_examples(each, names) for key, each in config.items()}
    return config


def _is_about(example: Any, names: Collection[str]) -> bool:
    return isinstance(example, dict) and "text" in example and example.get("trace_id") in names


def remove_drafts(project: Project, revisions: QuerySet[Trace], texts: set[str]) -> None:
    """Jobs that have ended, and suggested groups. No finished work is in either."""
    jobs, trace_ids = Job.objects.filter(project=project), [trace.pk for trace in revisions]
    for some in batches(mentioning(Step.objects.filter(job__project=project), texts)):
        jobs.filter(steps__in=some).delete()
    for some in batches(mentioning(jobs, texts)):
        jobs.filter(pk__in=some).delete()
    # A run that stopped half-way has pinned its labels, and could no longer be resumed.
    stopped = Q(kind=CALIBRATION.name) & ~Q(state=Job.State.DONE)
    jobs.filter(stopped | Q(kind=TRIAL.name, params__trace__in=trace_ids)).delete()

    notes = set(Note.objects.filter(trace__in=revisions).values_list("pk", flat=True))
    for group in ProposedGroup.objects.filter(project=project):
        if notes.intersection(group.note_ids):
            group.delete()
