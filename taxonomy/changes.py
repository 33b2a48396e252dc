"""Every edit of the taxonomy goes through an `Edit`, which is what makes it undoable."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from core.errors import Conflict
from core.lookup import one
from core.models import Author, Member, Role
from core.projects import lock
from taxonomy.models import Change, Mode, Placement
from traces.store import batches


class Edit:
    def __init__(self, change: Change) -> None:
        self.change = change

    def describe(self, summary: str) -> None:
        self.change.summary = summary

    def set(self, mode: Mode, **values: Any) -> None:
        for field, value in values.items():
            if getattr(mode, field) != value:
                self.change.modes.append([mode.pk, field, getattr(mode, field), value])
                setattr(mode, field, value)
        mode.save()

    def place(self, note_ids: Iterable[int], mode_id: int | None) -> None:
        for batch in batches(note_ids):
            before = _modes_of(batch)
            moved = [pk for pk in batch if before.get(pk) != mode_id]
            self.change.placements += [[pk, before.get(pk), mode_id] for pk in moved]
            Placement.objects.bulk_create(
                [Placement(note_id=pk, mode_id=mode_id) for pk in moved],
                update_conflicts=True,
                update_fields=["mode"],
                unique_fields=["note"],
            )


@contextmanager
def editing(lead: Member, author: Author | None = None) -> Iterator[Edit]:
    """Look modes up inside this block: it waits for other people's edits to end."""
    lead.require(Role.LEAD)
    with transaction.atomic():
        lock(lead.project)
        edit = Edit(Change(project=lead.project, author=author or lead.author))
        yield edit
        if edit.change.modes or edit.change.placements:
            edit.change.save()


def changes_of(lead: Member) -> QuerySet[Change]:
    lead.require(Role.LEAD)
    return Change.objects.filter(project=lead.project).select_related("author").order_by("-pk")


def last_undoable(lead: Member) -> Change | None:
    return changes_of(lead).filter(author=lead.author, undoes=None, undone_by=None).first()


def undo(lead: Member, change_id: int) -> None:
    """Refused where later work builds on the change, since that work would be lost."""
    with editing(lead) as edit:
        change = one(changes_of(lead), "such change left to undo", pk=change_id, undone_by=None)
        edit.change.undoes = change
        edit.describe(f"Undid: {change.summary}")
        built_on = Conflict(f'"{change.summary}" cannot be undone: a later change builds on it.')
        modes = Mode.objects.filter(project=lead.project).in_bulk()

        for mode_id, field, before, after in reversed(change.modes):
            if getattr(modes[mode_id], field) != after:
                raise built_on
            edit.set(modes[mode_id], **{field: before})

        returning: dict[int | None, list[int]] = {}
        for batch in batches(change.placements):
            now = _modes_of([note_id for note_id, _, _ in batch])
            for note_id, before, after in batch:
                if now.get(note_id) != after:
                    raise built_on
                returning.setdefault(before, []).append(note_id)
        for mode_id, note_ids in returning.items():
            edit.place(note_ids, mode_id)

        names = [mode.name.casefold() for mode in modes.values() if mode.is_active]
        stranded = Placement.objects.filter(mode__project=lead.project, mode__is_active=False)
        if stranded.exists() or len(names) > len(set(names)):
            raise built_on


def _modes_of(note_ids: list[int]) -> dict[int, int | None]:
    return dict(Placement.objects.filter(note__in=note_ids).values_list("note", "mode"))
