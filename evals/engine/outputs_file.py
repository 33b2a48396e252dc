"""Outputs that were made elsewhere, in any file that traces can be imported from."""

from core.errors import BadInput
from evals.engine.suite import Output
from traces.importers.files import read_traces
from traces.importers.names import TRACE_NAMES, keys_for
from traces.importers.rows import BadRow, InputFile, TraceRow
from traces.importers.values import unpacked


def read_outputs(file: InputFile) -> dict[str, Output]:
    """By case id, for a target's `recorded`."""
    outputs: dict[str, Output] = {}
    for row in read_traces(file):
        if isinstance(row, BadRow):
            raise BadInput(f"{row.place}: {row.reason}.")
        trace = row.record
        if not trace.id:
            raise BadInput(f'{row.place}: there is no "id" to say which case this answers.')
        if trace.id in outputs:
            raise BadInput(f'{row.place}: a second output for "{trace.id}". Keep one.')
        function = trace.error and trace.metadata.get("function")
        outputs[trace.id] = Output(
            output=trace.answer,
            context=trace.context if trace.context or _found_nothing(row) else None,
            citations=trace.citations,
            error=trace.error,
            function=str(function) if function else None,
        )
    return outputs


def _found_nothing(row: TraceRow) -> bool:
    """An empty list says so, and must not be replaced by the case's own passages."""
    fields = unpacked(row.raw)
    key = isinstance(fields, dict) and keys_for(fields, TRACE_NAMES).get("context")
    return bool(key) and unpacked(fields[key]) == []
