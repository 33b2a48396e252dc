"""Several checks and judges as one evaluator, which fails a trace if any of them does."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from core.errors import BadInput
from core.llm.messages import Request
from core.llm.response import Ask
from evaluators.base import Evaluator, Kind
from evaluators.kinds.code_check import CodeCheck
from evaluators.kinds.command import CommandCheck
from evaluators.kinds.judge import Judge
from evaluators.kinds.model_judge import ModelJudge
from evaluators.kinds.rubric import Rubric
from evaluators.results import EvaluationResult, Outcome
from traces.record import TraceRecord

_PART_CLASSES: Mapping[Kind, type[Evaluator]] = {
    each.kind: each for each in (Judge, Rubric, CodeCheck, CommandCheck)
}


class PipelinePart(BaseModel):
    """A copy of another evaluator's config, under the name that results show for it."""

    name: str
    kind: Kind
    config: dict[str, Any]

    @property
    def asks_a_model(self) -> bool:
        return self.kind in (Kind.JUDGE, Kind.RUBRIC)


class Pipeline(Evaluator):
    """An evaluator that runs every check, and then each judge while nothing has failed."""

    kind = Kind.PIPELINE

    parts: list[PipelinePart] = Field(min_length=1)

    @model_validator(mode="after")
    def _require_usable_parts(self) -> Self:
        for part in self.parts:
            if part.kind not in _PART_CLASSES:
                raise BadInput(
                    f"{part.name} cannot be a part: a pipeline is made of checks and judges."
                )
        _ = self.by_name
        return self

    @cached_property
    def by_name(self) -> dict[str, Evaluator]:
        """Its parts in the order in which they run: the checks first, since they are free."""
        in_order = sorted(self.parts, key=lambda part: part.asks_a_model)
        return {part.name: _PART_CLASSES[part.kind].from_config(part.config) for part in in_order}

    @property
    def members(self) -> list[Evaluator]:
        return list(self.by_name.values())

    @property
    def judges(self) -> list[ModelJudge]:
        return [member for member in self.members if isinstance(member, ModelJudge)]

    @property
    def example_ids(self) -> set[str]:
        return {trace_id for member in self.members for trace_id in member.example_ids}

    @property
    def named_fields(self) -> list[str]:
        return super().named_fields + [name for each in self.members for name in each.named_fields]

    def require_unchanged(self) -> None:
        for member in self.members:
            member.require_unchanged()

    def _visible(self, trace: TraceRecord) -> TraceRecord:
        return trace  # each part narrows it for itself

    def _decide(self, trace: TraceRecord, ask: Ask) -> EvaluationResult:
        results: dict[str, EvaluationResult] = {}
        has_failed = False
        for name, part in self.by_name.items():
            if has_failed and part.judges:
                break
            result = part.evaluate(trace, ask)
            if result.in_scope:
                results[name] = result
                has_failed |= result.outcome == Outcome.FAIL
        is_judged = any(self.by_name[name].judges for name in results)
        return _combine(results, is_judged=is_judged)

    def _missing_parts(self, trace: TraceRecord) -> str:
        return next(filter(None, (judge.lacking_in(trace) for judge in self.judges)), "")

    def _requests(self, trace: TraceRecord) -> Iterator[Request]:
        for judge in self.judges:
            yield from judge.requests(trace)


def _combine(results: Mapping[str, EvaluationResult], *, is_judged: bool) -> EvaluationResult:
    """Return the worst of the parts' results, with the critique of each part that shares it.

    What one check cannot tell, a judge may settle, but another check's PASS does not.
    """
    outcomes = {name: result.outcome for name, result in results.items()}

    def parts_with(outcome: Outcome) -> list[str]:
        return [name for name in outcomes if outcomes[name] == outcome]

    in_doubt = [] if is_judged else [name for name in results if results[name].cannot_tell]
    worst_first = (
        parts_with(Outcome.FAIL),
        parts_with(Outcome.ERROR),
        in_doubt,
        parts_with(Outcome.PASS),
    )
    for deciding in worst_first:
        if deciding:
            critique = "\n".join(f"{name}: {results[name].critique}" for name in deciding)
            return replace(results[deciding[-1]], critique=critique, parts=outcomes)
    why = "No part found anything to check."
    return EvaluationResult(Outcome.NOT_APPLICABLE, why, parts=outcomes)
