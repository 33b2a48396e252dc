"""What every kind of evaluator has in common: `evaluator.evaluate(trace, ask)`.

An evaluator's config is plain JSON that holds all it needs, so it runs the same whether it comes
from the database or from a file.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from core.errors import BadInput
from core.llm.messages import ModelName, Request
from core.llm.response import Ask
from evaluators.pictures import without_pictures
from evaluators.results import EvaluationResult, FieldMet, Outcome
from evaluators.scope import fields_named_in, rule_named, unmet_rule
from evaluators.sight import visible_trace
from traces.fields.rules import FieldRules, fields_in, is_called
from traces.record import TraceRecord

if TYPE_CHECKING:
    from evaluators.kinds.model_judge import ModelJudge


class Kind(StrEnum):
    """The name that a config is stored under, which says what class reads it."""

    JUDGE = "judge"
    RUBRIC = "rubric"
    CHECK = "check"
    PIPELINE = "pipeline"
    IMPORTED = "imported"
    COMMAND = "command"


class Evaluator(BaseModel):
    """Something that decides whether a trace passes. Each kind fills in `_decide`."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    kind: ClassVar[Kind]

    scope: list[str] = []  # rules that must all hold; see `evaluators.scope`
    hidden: list[str] = []  # the parts of a trace that its question hid when it was written
    shows_expected: bool = False  # and whether it showed the expected answer
    # Which metadata it sees. A saved version has none: each run is given those of its day.
    fields: FieldRules | None = None
    # Given to a run of a version that was saved before judges were shown earlier turns
    # and pictures.
    predates_sessions: bool = False

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """Read a config, or raise BadInput that names the first setting that is wrong."""
        try:
            return cls.model_validate(config)
        except ValidationError as error:
            first = error.errors()[0]
            path = [str(step + 1) if isinstance(step, int) else step for step in first["loc"]]
            raise BadInput(f"{' '.join(path)}: {first['msg']}.") from None

    @field_validator("scope")
    @classmethod
    def _require_known_rules(cls, scope: list[str]) -> list[str]:
        for name in scope:
            rule_named(name)
        return scope

    @property
    def config(self) -> dict[str, Any]:
        """The JSON from which `from_config` makes this evaluator again."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def scope_in_words(self) -> str:
        """The words that complete "Only where …"."""
        return " and ".join(rule_named(name).words for name in self.scope)

    @property
    def members(self) -> list["Evaluator"]:
        """The evaluators that do the deciding: this one, or a pipeline's parts."""
        return [self]

    @property
    def judges(self) -> list["ModelJudge"]:
        """The members that ask a model."""
        return []

    @property
    def models(self) -> list[ModelName]:
        """The models that it may ask, each once."""
        return list(dict.fromkeys(ModelName.parse(judge.model) for judge in self.judges))

    @property
    def runs_a_command(self) -> bool:
        """Whether any member is a program of the user's own."""
        return any(member.kind == Kind.COMMAND for member in self.members)

    @property
    def is_slow(self) -> bool:
        """Whether it has to wait for a model or a command."""
        return bool(self.judges) or self.runs_a_command

    @property
    def reads_sessions(self) -> bool:
        """Whether a stored trace must come to it with the earlier turns of its session."""
        if self.predates_sessions:
            return False
        return any(each.is_slow and "messages" not in each.hidden for each in self.members)

    @property
    def example_ids(self) -> set[str]:
        """The ids of the traces whose labels it has been shown."""
        return set()

    @property
    def named_fields(self) -> list[str]:
        """The fields of the metadata that it looks up by name."""
        return fields_named_in(self.scope)

    def reads_field(self, name: str) -> bool:
        """Tell whether a field can make a difference to its verdicts."""
        if self._is_given_all_metadata:
            return True
        return any(is_called(name, wanted) for wanted in self.named_fields)

    @cached_property
    def _is_given_all_metadata(self) -> bool:
        return any(each.is_slow and "metadata" not in each.hidden for each in self.members)

    def evaluate(self, trace: TraceRecord, ask: Ask) -> EvaluationResult:
        """Decide on one trace. Only a judge calls `ask`."""
        if self.fields is None:
            return self._decide_if_in_scope(trace, ask)
        result = self._decide_if_in_scope(self.fields.apply(trace), ask)
        readable = [each for each in fields_in(trace) if self.reads_field(each.name)]
        met = tuple(FieldMet(*each, is_seen=self.fields.shows(each)) for each in readable)
        return replace(result, fields_met=met)

    def requests(self, trace: TraceRecord) -> Iterator[Request]:
        """Yield the most that `evaluate` could send to a model, without running anything."""
        if self.fields:
            trace = self.fields.apply(trace)
        if not unmet_rule(self.scope, trace):
            yield from self._requests(self._visible(trace))

    def lacking_in(self, trace: TraceRecord) -> str:
        """Name what keeps a judge from being asked about a trace, to follow "the trace has no"."""
        if self.fields:
            trace = self.fields.apply(trace)
        return "" if unmet_rule(self.scope, trace) else self._missing_parts(self._visible(trace))

    def require_unchanged(self) -> None:
        """Raise BadInput if a file that it runs has changed since its config was written."""

    def _decide_if_in_scope(self, trace: TraceRecord, ask: Ask) -> EvaluationResult:
        unmet = unmet_rule(self.scope, trace) if self.scope else None
        if unmet:
            why = f"Out of scope: it applies only where {unmet.words}."
            return EvaluationResult(Outcome.NOT_APPLICABLE, why, in_scope=False)
        return self._decide(self._visible(trace), ask)

    def _visible(self, trace: TraceRecord) -> TraceRecord:
        if self.predates_sessions:
            trace = without_pictures(trace)
        return visible_trace(trace, self.hidden, shows_expected=self.shows_expected)

    def _decide(self, trace: TraceRecord, ask: Ask) -> EvaluationResult:
        raise NotImplementedError

    def _missing_parts(self, trace: TraceRecord) -> str:
        return ""

    def _requests(self, trace: TraceRecord) -> Iterator[Request]:
        yield from ()
