"""Link a trace to its own page in the tracing tool that it came from."""

from typing import NamedTuple

from core.models import Project
from transfer.models import ListedTrace, Source
from transfer.sources.connections import ToolOptions
from transfer.sources.interface import TraceRef
from transfer.sources.tools import TRACING_TOOLS


class ToolLink(NamedTuple):
    """A trace's page in a tracing tool."""

    title: str  # the tool's
    address: str


def link_to_tool(project: Project, trace_id: str) -> ToolLink | None:
    """Return the link of the trace with this imported id, if a saved tracing tool has it."""
    sources = Source.objects.filter(project=project, kind__in=list(TRACING_TOOLS))
    if not sources.exists():  # as in most projects, and this runs for each trace that is read
        return None
    listed = ListedTrace.objects.filter(source__in=sources, external_id=trace_id)
    trace = listed.select_related("source").order_by("source").first()
    if trace is None:
        return None
    options = ToolOptions.of(trace.source)
    kind = TRACING_TOOLS[trace.source.kind]
    tool = kind(options.address, {field.name: "" for field in kind.key_fields})
    address = tool.trace_address(options.project, TraceRef(trace_id, trace.started_at))
    # A restored backup may hold any address at all.
    is_web_address = address.lower().startswith(("http://", "https://"))
    return ToolLink(tool.title, address) if is_web_address else None
