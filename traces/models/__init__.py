from traces.models.samples import Sample, SampleItem
from traces.models.traces import Import, Trace, TraceBody, TraceWords

__all__ = ["Import", "Sample", "SampleItem", "Trace", "TraceBody", "TraceWords"]
