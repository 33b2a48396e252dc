"""Suggested groups of the unsorted notes, and a person's decision on each."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from django.urls import reverse

from annotate.models import Note
from core.errors import BadInput
from core.jobs.control import start_job
from core.jobs.kinds import JobKind
from core.jobs.steps import report_progress
from core.llm.config import require_endpoint
from core.llm.messages import ModelName
from core.lookup import one
from core.models import Job, Member, Role
from core.text import counted
from taxonomy.changes import Edit, editing
from taxonomy.grouping import Group
from taxonomy.grouping.by_model import group_by_model
from taxonomy.grouping.by_wording import group_by_wording
from taxonomy.models import Mode, Proposal, ProposedGroup
from taxonomy.modes import add_mode, fault_notes, mode_named, modes_of


@dataclass(frozen=True)
class Suggestion:
    group: ProposedGroup
    notes: list[Note]  # those of its notes that are still unsorted


@dataclass(frozen=True)
class Unsorted:
    """Every unsorted note exactly once: in a suggested group, or in the rest."""

    proposal: Proposal | None
    suggestions: list[Suggestion]
    rest: list[Note]

    @property
    def count(self) -> int:
        return len(self.rest) + sum(len(suggestion.notes) for suggestion in self.suggestions)

    def as_json(self) -> dict[str, Any]:
        groups = [
            {
                "name": suggestion.group.name,
                "definition": suggestion.group.definition,
                "trace_ids": [note.trace.external_id for note in suggestion.notes],
            }
            for suggestion in self.suggestions
        ]
        return {
            "groups": groups,
            "ungrouped": [note.trace.external_id for note in self.rest],
            "model": (self.proposal and self.proposal.model) or None,
        }


def start_grouping(lead: Member, model: ModelName | None, groups: int | None = None) -> Job:
    """With no model, the notes are grouped by their wording."""
    count = fault_notes(lead, None).count()
    if not count:
        raise BadInput("There are no unsorted notes to group. Read some traces first.")
    if model:
        require_endpoint(model)
    params = {"model": str(model or ""), "groups": groups}
    return start_job(lead, GROUPING, f"Grouping {counted(count, 'note')}", params)


def unsorted_notes(lead: Member) -> Unsorted:
    notes = {note.pk: note for note in fault_notes(lead, None)}
    proposal = Proposal.objects.filter(project=lead.project).order_by("pk").last()
    groups = ProposedGroup.objects.filter(proposal=proposal, is_discarded=False).in_bulk()
    links = ProposedGroup.notes.through.objects.filter(proposedgroup__in=groups).order_by("pk")
    suggestions: dict[int, Suggestion] = {}
    for group_id, note_id in links.values_list("proposedgroup", "note"):
        if note_id in notes:
            suggestion = suggestions.setdefault(group_id, Suggestion(groups[group_id], []))
            suggestion.notes.append(notes.pop(note_id))
    return Unsorted(proposal, list(suggestions.values()), list(notes.values()))


def accept_group(lead: Member, group_id: int, name: str = "") -> Mode:
    """Under `name` if given. A name that a mode already has adds the notes to that mode."""
    with editing(lead) as edit:
        suggestions = {each.group.pk: each for each in unsorted_notes(lead).suggestions}
        if group_id not in suggestions:
            raise BadInput("That group's notes have been sorted or regrouped meanwhile.")
        mode = _accept(lead, edit, suggestions[group_id], name)
        edit.describe(f"Accepted a group as {mode.code} {mode.name}")
    return mode


def accept_all_groups(lead: Member) -> None:
    with editing(lead) as edit:
        suggestions = unsorted_notes(lead).suggestions
        for suggestion in suggestions:
            _accept(lead, edit, suggestion)
        edit.describe(f"Accepted {counted(len(suggestions), 'group')}")


def discard_group(lead: Member, group_id: int) -> None:
    lead.require(Role.LEAD)
    groups = ProposedGroup.objects.filter(proposal__project=lead.project)
    group = one(groups, "such group", pk=group_id)
    group.is_discarded = True
    group.save()


def _accept(lead: Member, edit: Edit, suggestion: Suggestion, name: str = "") -> Mode:
    name = name or suggestion.group.name
    mode = mode_named(lead, name) or add_mode(lead, edit, name, suggestion.group.definition)
    edit.place([note.pk for note in suggestion.notes], mode.pk)
    return mode


def _group(job: Job, _: None) -> list[dict[str, Any]]:
    lead, model, wanted = job.started_by, job.params["model"], job.params["groups"]
    notes = list(fault_notes(lead, None))
    texts = [note.text for note in notes]
    if model:
        known = [Group(mode.name, mode.definition) for mode in modes_of(lead)]
        progress = partial(report_progress, job)
        groups = group_by_model(job.project, ModelName.parse(model), texts, known, wanted, progress)
    else:
        groups = group_by_wording(texts, wanted)
    return [
        {"name": g.name, "definition": g.definition, "notes": [notes[at].pk for at in g.notes]}
        for g in groups
    ]


def _store_proposal(job: Job) -> dict[str, Any]:
    proposal = Proposal.objects.create(project=job.project, model=job.params["model"])
    link = ProposedGroup.notes.through
    for found in job.steps.get().result or []:
        group = proposal.groups.create(name=found["name"], definition=found["definition"])
        link.objects.bulk_create(link(proposedgroup=group, note_id=pk) for pk in found["notes"])
    return {"url": reverse("modes", args=[job.project.slug]) + "#unsorted"}


GROUPING = JobKind("group_notes", _group, _store_proposal)
