"""How each part of a pipeline did in a run, on the traces that reached it."""

from calibration.definitions import Pipeline, read_definition
from calibration.models import Measurement
from calibration.score import Score


def part_scores(run: Measurement) -> dict[str, Score]:
    """Empty unless the version is a pipeline."""
    pipeline = read_definition(run.version.kind, run.version.config)
    if not isinstance(pipeline, Pipeline):
        return {}
    labels = dict(run.labels.values_list("label__trace", "verdict"))
    rows = list(run.verdicts.values_list("trace", "parts"))
    return {
        name: Score.of((labels[trace], parts[name]) for trace, parts in rows if name in parts)
        for name in pipeline.by_name
    }
