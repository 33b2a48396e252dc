"""Outputs that were made elsewhere, in any file that traces can be imported from."""

from core.errors import BadInput
from evals.engine.suite import Output
from traces.importers.files import read_traces
from traces.importers.rows import BadRow, InputFile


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
            context=trace.context or None,
            citations=trace.citations,
            error=trace.error,
            function=str(function) if function else None,
        )
    return outputs
