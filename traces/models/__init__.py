from traces.models.samples import Sample, SampleItem
from traces.models.traces import Import, Trace, TraceBody

__all__ = ["Import", "Sample", "SampleItem", "Trace", "TraceBody"]
