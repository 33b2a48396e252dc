"""What a judge and a rubric share: each sends a trace to a model and reads the reply."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from core.errors import BadInput
from core.llm.fence import fenced
from core.llm.messages import NEVER_READ, USUAL_MAX_TOKENS, Effort, ModelName, Request
from core.llm.reading import Answer, UnreadableReply
from core.llm.response import Ask, Response
from evaluators import judge_prompt
from evaluators.base import Evaluator
from evaluators.pictures import note_on_unseen, with_pictures
from evaluators.results import EvaluationResult, Outcome
from traces.record import TraceRecord

MODEL_SETTINGS = ("max_tokens", "effort", "temperature")  # what a judge may set besides its model
FEWEST_MAX_TOKENS = 16
MOST_MAX_TOKENS = 128_000
HIGHEST_TEMPERATURE = 2
NOT_SENT = "Not sent to the judge: the trace has no "


def lacking_by(critique: str) -> str:
    """Return what an ERROR's critique says that its trace lacked, or "" if it had another cause."""
    _, _, rest = critique.partition(NOT_SENT)
    return rest.partition("\n")[0].removesuffix(".")


class ModelJudge(Evaluator):
    """An evaluator that asks a model about each trace."""

    model: str
    needs: list[str] = []  # parts or metadata fields, without which it would be guessing
    max_tokens: int = Field(USUAL_MAX_TOKENS, strict=True, ge=FEWEST_MAX_TOKENS, le=MOST_MAX_TOKENS)
    effort: Effort | None = None
    temperature: float | None = Field(None, strict=True, ge=0, le=HIGHEST_TEMPERATURE)

    @field_validator("model")
    @classmethod
    def _normalise_model(cls, model: str) -> str:
        return str(ModelName.parse(model))

    @model_validator(mode="after")
    def _require_settings_of_its_provider(self) -> Self:
        if ModelName.parse(self.model).provider != "anthropic":
            return self
        if self.temperature is not None:
            raise BadInput("Anthropic's models take no temperature. Leave it out.")
        if self.effort in ("none", "minimal"):
            raise BadInput(f'Anthropic\'s models have no effort "{self.effort}". Choose "low".')
        return self

    @property
    def judges(self) -> list["ModelJudge"]:
        return [self]

    @property
    def named_fields(self) -> list[str]:
        parts = ("input", "output", "context", "expected")
        return super().named_fields + [name for name in self.needs if name not in parts]

    @property
    def instructions(self) -> str:
        """What the model is told to look for, without examples or the form of the reply."""
        raise NotImplementedError

    def _decide(self, trace: TraceRecord, ask: Ask) -> EvaluationResult:
        missing = self._missing_parts(trace)
        if missing:
            return EvaluationResult(Outcome.ERROR, f"{NOT_SENT}{missing}.")
        text_only = self._request(trace)
        request = with_pictures(text_only, trace)
        response = ask(request)
        if request.pictures and response.problem in NEVER_READ:  # such as a model that cannot see
            request = text_only
            response = ask(request)
        try:
            result = self._read(response, trace)
        except UnreadableReply as error:
            result = judge_prompt.unreadable_result(error, response.text)
        unseen = note_on_unseen(trace, request)
        if unseen:
            result = replace(result, critique=f"{result.critique}\n{unseen}".lstrip())
        return replace(result, call_id=response.call_id)

    def _requests(self, trace: TraceRecord) -> Iterator[Request]:
        if not self._missing_parts(trace):
            yield with_pictures(self._request(trace), trace)

    def _missing_parts(self, trace: TraceRecord) -> str:
        return judge_prompt.missing_parts(self.needs, trace)

    def _request(self, trace: TraceRecord) -> Request:
        raise NotImplementedError

    def _read(self, response: Response, trace: TraceRecord) -> EvaluationResult:
        raise NotImplementedError

    def _build_request(
        self,
        trace: TraceRecord,
        instructions: str,
        reply_form: str,
        schema: dict[str, Any],
        shape: type[Answer],
    ) -> Request:
        """Put the whole trace in a request, since a judge that saw part of it would be guessing."""
        return Request(
            model=ModelName.parse(self.model),
            system="\n\n".join([instructions, judge_prompt.ONLY_DATA, reply_form]),
            user=fenced("trace", judge_prompt.as_text(trace)),
            schema=schema,
            shape=shape,
            max_tokens=self.max_tokens,
            effort=self.effort,
            temperature=self.temperature,
        )
