from traces.models.samples import Sample, SampleItem
from traces.models.spans import SpanGroup, StagedSpan
from traces.models.traces import Import, Trace, TraceBody, TraceCount, TraceWords

__all__ = [
    "Import",
    "Sample",
    "SampleItem",
    "SpanGroup",
    "StagedSpan",
    "Trace",
    "TraceBody",
    "TraceCount",
    "TraceWords",
]
