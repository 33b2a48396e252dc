"""Past imports of traces, and taking one back while nobody has worked on it."""

from django.db import models, transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from annotate.models import Assignment, Note, Round
from core.errors import Conflict
from core.lookup import one
from core.models import AuditEntry, Member, Role
from core.projects import lock
from core.text import counted
from traces.models import Import, Sample, SampleItem, Trace
from traces.store import batches, revisions_of


def imports_of(lead: Member) -> QuerySet[Import]:
    """The latest first. Each says whether it `is_worked_on`."""
    lead.require(Role.LEAD)
    imports = Import.objects.filter(project=lead.project).exclude(published_at=None)
    imports = imports.select_related("imported_by__author").order_by("-published_at", "-pk")
    worked_on = models.ExpressionWrapper(_is_worked_on(lead), models.BooleanField())
    return imports.annotate(is_worked_on=worked_on)


@transaction.atomic
def undo_import(lead: Member, import_id: int) -> str:
    """Returns what happened, in words. Samples and rounds that nobody has begun go with it."""
    lock(lead.project)
    origin = one(imports_of(lead), "such import", pk=import_id)
    worked_on = Conflict(
        f"The import of {origin.name} cannot be undone: some of its traces have notes, labels or "
        "verdicts, or are in a sample that somebody has begun to read."
    )
    if origin.is_worked_on:  # type: ignore[attr-defined]
        raise worked_on
    items = SampleItem.objects.filter(trace__origin=origin)
    samples = list(items.values_list("sample", flat=True).distinct())
    traces = list(origin.traces.values_list("pk", "external_id", "state"))
    restored = 0
    try:
        Round.objects.filter(sample__in=samples).delete()
        Sample.objects.filter(pk__in=samples).delete()
        for batch in batches(traces):
            Trace.objects.filter(pk__in=[pk for pk, _, _ in batch]).only("pk").delete()
        for batch in batches(traces):
            restored += _restore(
                lead, [name for _, name, its in batch if its == Trace.State.CURRENT]
            )
    except (models.RestrictedError, models.ProtectedError):
        raise worked_on from None
    origin.delete()
    AuditEntry.log(lead, "undo_import", origin.name)

    parts = [f"{counted(len({name for _, name, _ in traces}), 'trace')} removed"]
    parts += [f"{counted(restored, 'earlier revision')} restored"] if restored else []
    parts += [f"{counted(len(samples), 'unread sample')} removed"] if samples else []
    return f"Undid the import of {origin.name}: {', '.join(parts)}."


def _restore(lead: Member, external_ids: list[str]) -> int:
    earlier = revisions_of(lead).filter(external_id__in=external_ids).values("external_id")
    latest = list(earlier.annotate(latest=Max("pk")).values_list("latest", flat=True))
    return Trace.objects.filter(pk__in=latest).update(state=Trace.State.CURRENT)


def _is_worked_on(lead: Member) -> Q:
    """Work is whatever forbids deleting a trace, except merely having been drawn to be read."""
    noted = Note.objects.filter(project=lead.project).values("trace")
    begun = SampleItem.objects.filter(trace__in=noted).values("sample")
    work: list[QuerySet[models.Model]] = [SampleItem.objects.filter(sample__in=begun)]
    work += [
        relation.field.model._default_manager.all()
        for relation in Trace._meta.get_fields(include_hidden=True)
        if isinstance(relation, models.ManyToOneRel)
        and relation.on_delete is models.RESTRICT
        and relation.field.name == "trace"
        and relation.related_model not in (SampleItem, Assignment)
    ]
    found = (Exists(rows.filter(trace__origin=OuterRef("pk"))) for rows in work)
    return Q(*found, _connector=Q.OR)
