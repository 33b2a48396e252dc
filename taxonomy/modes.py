"""What people do with failure modes: create, rename, merge, discard, and move notes."""

from collections.abc import Iterable

from django.db.models import OuterRef, QuerySet

from annotate.models import Note, Outcome
from annotate.notes import notes_of
from core.errors import BadInput, Conflict
from core.lookup import one
from core.models import Member, Role
from core.projects import clean_name
from core.text import counted, storable
from taxonomy.changes import Edit, editing
from taxonomy.models import Mode, Placement
from traces.store import batches


def modes_of(lead: Member) -> QuerySet[Mode]:
    """For leads only: a reviewer who knew the modes would read with them in mind."""
    lead.require(Role.LEAD)
    return Mode.objects.filter(project=lead.project, is_active=True).order_by("number")


def mode_for(lead: Member, number: int | str) -> Mode:
    what = f"failure mode FM-{number}. It may have been merged or discarded"
    return one(modes_of(lead), what, number=number)


def mode_named(lead: Member, name: str) -> Mode | None:
    wanted = " ".join(name.split()).casefold()
    return next((mode for mode in modes_of(lead) if mode.name.casefold() == wanted), None)


def fault_notes(lead: Member, mode: Mode | None) -> QuerySet[Note]:
    """The notes sorted into `mode`, or with None those not sorted yet."""
    lead.require(Role.LEAD)
    notes = notes_of(lead).filter(outcome=Outcome.FAULT)
    placed = Placement.objects.filter(note=OuterRef("pk")).values("mode")
    return notes.alias(mode=placed).filter(mode=mode.pk if mode else None)


def add_mode(
    lead: Member, edit: Edit, name: str, definition: str = "", number: int | None = None
) -> Mode:
    """`number` is a wish: a code that was ever in use is not given out again."""
    name = _unused_name(lead, name)
    taken = set(Mode.objects.filter(project=lead.project).values_list("number", flat=True))
    if not number or number in taken:
        number = max(taken, default=0) + 1
    mode = Mode.objects.create(
        project=lead.project, number=number, name=name, definition=definition
    )
    edit.set(mode, is_active=True)
    return mode


def create_mode(
    lead: Member, name: str, definition: str = "", note_ids: Iterable[int] = ()
) -> Mode:
    with editing(lead) as edit:
        mode = add_mode(lead, edit, name, definition)
        edit.place(_project_notes(lead, note_ids), mode.pk)
        edit.describe(f"Created {mode.code} {mode.name}")
    return mode


def edit_mode(lead: Member, number: int, values: dict[str, str], seen: dict[str, str]) -> None:
    """`seen` is what the person's form showed: only the fields they changed are written."""
    with editing(lead) as edit:
        mode = mode_for(lead, number)
        changed = {field: storable(new) for field, new in values.items() if new != seen[field]}
        for field, new in changed.items():
            if getattr(mode, field) not in (seen[field], new):
                raise Conflict(
                    f"Somebody changed the {field} of {mode.code} meanwhile, so yours was not "
                    f'saved. You wrote: "{new}"'
                )
        if "name" in changed:
            changed["name"] = _unused_name(lead, changed["name"], besides=mode)
            edit.describe(f"Renamed {mode.code} from {mode.name} to {changed['name']}")
        else:
            edit.describe(f"Edited {mode.code} {mode.name}")
        edit.set(mode, **changed)


def move_notes(lead: Member, note_ids: Iterable[int], number: int | None) -> None:
    """To the mode with that number, or with None back to the unsorted notes."""
    with editing(lead) as edit:
        mode = None if number is None else mode_for(lead, number)
        edit.place(_project_notes(lead, note_ids), mode.pk if mode else None)
        target = f"{mode.code} {mode.name}" if mode else "unsorted"
        edit.describe(f"Moved {counted(len(edit.change.placements), 'note')} to {target}")


def merge_modes(lead: Member, number: int, into: int) -> None:
    if number == into:
        raise BadInput("Pick another failure mode to merge this one into.")
    with editing(lead) as edit:
        mode, target = mode_for(lead, number), mode_for(lead, into)
        _retire(edit, mode, target.pk)
        edit.describe(f"Merged {mode.code} {mode.name} into {target.code} {target.name}")


def discard_mode(lead: Member, number: int) -> None:
    """Its notes go back to the unsorted ones."""
    with editing(lead) as edit:
        mode = mode_for(lead, number)
        _retire(edit, mode, None)
        edit.describe(f"Discarded {mode.code} {mode.name}")


def _retire(edit: Edit, mode: Mode, notes_to: int | None) -> None:
    edit.place(list(mode.placements.values_list("note", flat=True)), notes_to)
    edit.set(mode, is_active=False)


def _unused_name(lead: Member, name: str, besides: Mode | None = None) -> str:
    name = clean_name(storable(name), "failure mode")
    if (twin := mode_named(lead, name)) and twin != besides:
        raise BadInput(f'{twin.code} is already named "{twin.name}". Merge the two, or rename one.')
    return name


def _project_notes(lead: Member, note_ids: Iterable[int]) -> list[int]:
    faults = notes_of(lead).filter(outcome=Outcome.FAULT).values_list("pk", flat=True)
    return [pk for batch in batches(set(note_ids)) for pk in faults.filter(pk__in=batch)]
