"""Keep the earlier revisions of a trace that changes again and again as patches.

A trace that grows by one span or turn at a time would otherwise take quadratic space. Nothing is
lost: a compacted revision keeps its key, and `Trace.record` and `Trace.original` read as before.
It only leaves the search index, which is asked about current revisions alone.

A current revision is always whole. A patch counts characters in its base, so call `make_whole`
before a revision becomes current again, or its body is changed or deleted.
"""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Length

from core.models import Project
from core.projects import lock_project
from traces.models import Trace, TraceBody, TracePatch, TraceWords
from traces.search.indexing import index_again
from traces.store.queries import batches, has_external_id
from traces.text.patches import make_patch

FEWEST_REPLACED = 2  # most traces that change do so once, and those are left as they are
TRACES_AT_ONCE = 50


def compact_revisions(project: Project, external_ids: Iterable[str], smallest: int = 0) -> None:
    """Store these traces' replaced revisions as patches, if they have `smallest` characters."""
    for names in batches(external_ids):
        replaced = _revisions(project, names).filter(state=Trace.State.REPLACED)
        counts = replaced.values("external_id").annotate(count=Count("pk"))
        often = counts.filter(count__gte=FEWEST_REPLACED).values_list("external_id", flat=True)
        for some in batches(list(often), TRACES_AT_ONCE):
            with transaction.atomic():
                lock_project(project)
                _compact(_revisions(project, some), smallest)


def make_whole(revisions: Iterable[int] | QuerySet[Trace]) -> None:
    """Store these revisions whole, and those that are patches on them.

    Call it under the project's lock. They are compacted again when their trace next changes.
    """
    groups = [revisions] if isinstance(revisions, QuerySet) else batches(revisions)
    for some in groups:
        patches = TracePatch.objects.filter(Q(trace__in=some) | Q(base__in=some))
        # The latest first, so that each finds its base whole.
        keys = list(patches.order_by("-pk").values_list("pk", flat=True))
        for pk in keys:
            whole = {column: TraceBody.whole(pk, column) for column in ("content", "raw")}
            TraceBody.objects.filter(pk=pk).update(**whole)
            TracePatch.objects.filter(pk=pk).delete()
        index_again(keys)


def _revisions(project: Project, external_ids: list[str]) -> QuerySet[Trace]:
    return Trace.objects.filter(has_external_id(project.pk, external_ids))


def _compact(revisions: QuerySet[Trace], smallest: int) -> None:
    """Turn each whole, replaced revision into a patch on the current one."""
    current = dict(revisions.filter(state=Trace.State.CURRENT).values_list("external_id", "pk"))
    whole = revisions.filter(state=Trace.State.REPLACED, external_id__in=current, patch=None)
    sized = whole.alias(size=Length("body__content") + Length("body__raw"))
    outdated = dict(sized.filter(size__gte=smallest).values_list("pk", "external_id"))
    for pk, external_id in outdated.items():
        body, base = TraceBody.objects.get(pk=pk), TraceBody.objects.get(pk=current[external_id])
        TracePatch.objects.create(
            trace_id=pk,
            base_id=base.pk,
            content=make_patch(base.content, body.content),
            raw=make_patch(base.raw, body.raw),
        )
        _empty_body(pk)
        TraceWords.objects.filter(trace=pk).delete()


def _empty_body(pk: int) -> None:
    """Replace a body by an empty one. A row that only shrank would keep its page in SQLite."""
    TraceBody.objects.filter(pk=pk).delete()
    TraceBody.objects.create(trace_id=pk, content="", raw="")
