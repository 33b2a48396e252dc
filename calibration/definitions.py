"""The one interface of every evaluator: `read_definition(kind, config).find(trace, ask)`.

A config is plain JSON that holds all it needs, so it runs the same from a row or from a file.
"""

import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, field_validator

from calibration import judging
from calibration.checks import CHECKS
from calibration.checks.check import Options
from calibration.checks.command import fingerprints, run_command
from calibration.models import EvaluatorVersion, Wording
from calibration.outcome import Finding, Outcome
from calibration.scope import rule_named, unmet_rule
from core.errors import BadInput
from core.llm.config import require_endpoint
from core.llm.messages import ModelName, Request
from core.models import ModelCall
from traces.record import TraceRecord

Kind = EvaluatorVersion.Kind
Ask = Callable[[Request], ModelCall]


class Definition(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    kind: ClassVar[Kind]

    scope: list[str] = []  # rules that must all hold; see `calibration.scope`
    hidden: list[str] = []  # the parts of a trace that its question hid when it was written

    @field_validator("scope")
    @classmethod
    def _known_rules(cls, scope: list[str]) -> list[str]:
        for name in scope:
            rule_named(name)
        return scope

    @property
    def config(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def scope_in_words(self) -> str:
        return " and ".join(rule_named(name).words for name in self.scope)

    @property
    def members(self) -> list["Definition"]:
        """What does the deciding: itself, or a pipeline's parts."""
        return [self]

    @property
    def judges(self) -> list["Judge"]:
        return [member for member in self.members if isinstance(member, Judge)]

    @property
    def runs_a_command(self) -> bool:
        return any(isinstance(member, Command) for member in self.members)

    @cached_property
    def example_ids(self) -> set[str]:
        """The traces whose labels it has been shown."""
        return {example.trace_id for judge in self.judges for example in judge.examples}

    def find(self, trace: TraceRecord, ask: Ask) -> Finding:
        if self.scope and (rule := unmet_rule(self.scope, trace)):
            why = f"Out of scope: it applies only where {rule.words}."
            return Finding(Outcome.NOT_APPLICABLE, why, in_scope=False)
        return self._decide(self._seen(trace), ask)

    def requests(self, trace: TraceRecord) -> Iterator[Request]:
        """The most that `find` could send to a model. Nothing is run to learn this."""
        if not unmet_rule(self.scope, trace):
            yield from self._requests(self._seen(trace))

    def require_ready(self) -> None:
        """Raises BadInput where a run could not get far."""

    def _seen(self, trace: TraceRecord) -> TraceRecord:
        return Wording(hidden=self.hidden).shown(trace) if self.hidden else trace.for_judging()

    def _decide(self, trace: TraceRecord, ask: Ask) -> Finding:
        raise NotImplementedError

    def _requests(self, trace: TraceRecord) -> Iterator[Request]:
        yield from ()


class Judge(Definition):
    kind = Kind.JUDGE

    prompt: str
    model: str
    examples: list[judging.Example] = []
    needs: list[str] = []  # parts or metadata fields, without which it would be guessing

    @cached_property
    def instructions(self) -> str:
        return judging.with_examples(self.prompt, self.examples)

    def require_ready(self) -> None:
        require_endpoint(ModelName.parse(self.model))

    def _decide(self, trace: TraceRecord, ask: Ask) -> Finding:
        if lacking := judging.lacking(self.needs, trace):
            return Finding(Outcome.ERROR, f"Not sent to the judge: the trace has no {lacking}.")
        call = ask(next(self._requests(trace)))
        return replace(judging.finding_in(call.reply, call.problem, trace), call_id=call.pk)

    def _requests(self, trace: TraceRecord) -> Iterator[Request]:
        if not judging.lacking(self.needs, trace):
            yield judging.judge_request(self.instructions, ModelName.parse(self.model), trace)


class CodeCheck(Definition):
    kind = Kind.CHECK

    check: str
    options: dict[str, Any]

    @cached_property
    def _options(self) -> Options:
        return CHECKS[self.check].read_options(self.options)

    def _decide(self, trace: TraceRecord, ask: Ask) -> Finding:
        return CHECKS[self.check].examine(trace, self._options)


class Command(Definition):
    kind = Kind.COMMAND

    command: list[str]
    folder: str
    timeout: float
    files: dict[str, str]  # a hash of each file that the command names

    @property
    def line(self) -> str:
        return shlex.join(self.command)

    def require_ready(self) -> None:
        now = fingerprints(self.command, self.folder)
        if changed := [name for name in self.files if now.get(name) != self.files[name]]:
            raise BadInput(
                f"{changed[0]} in {self.folder} has changed or gone since this version was added. "
                "Run `firstfault judge add` again to make it the next version."
            )

    def _decide(self, trace: TraceRecord, ask: Ask) -> Finding:
        self.require_ready()
        return run_command(self.command, self.folder, self.timeout, trace)


class Imported(Definition):
    kind = Kind.IMPORTED

    file: str
    findings: dict[str, Finding] = Field({}, exclude=True)  # by trace id; they are stored as rows

    def _decide(self, trace: TraceRecord, ask: Ask) -> Finding:
        absent = Finding(Outcome.ERROR, f"{self.file} has no verdict for it.")
        return self.findings.get(trace.id, absent)


class PipelinePart(BaseModel):
    name: str
    kind: Kind
    config: dict[str, Any]


class Pipeline(Definition):
    """Every check runs, being free. Judges run in turn, and only while nothing has failed."""

    kind = Kind.PIPELINE

    parts: list[PipelinePart]

    @cached_property
    def by_name(self) -> dict[str, Definition]:
        in_turn = sorted(self.parts, key=lambda part: part.kind == Kind.JUDGE)
        return {part.name: read_definition(part.kind, part.config) for part in in_turn}

    @property
    def members(self) -> list[Definition]:
        return list(self.by_name.values())

    def _decide(self, trace: TraceRecord, ask: Ask) -> Finding:
        found: dict[str, Finding] = {}
        for name, part in self.by_name.items():
            if part.kind == Kind.JUDGE and any(f.outcome == Outcome.FAIL for f in found.values()):
                break
            if (finding := part.find(trace, ask)).in_scope:
                found[name] = finding
        parts = {name: finding.outcome for name, finding in found.items()}
        for outcome in (Outcome.FAIL, Outcome.ERROR, Outcome.PASS):
            if deciding := [name for name in parts if parts[name] == outcome]:
                critique = "\n".join(f"{name}: {found[name].critique}" for name in deciding)
                return replace(found[deciding[-1]], critique=critique, parts=parts)
        return Finding(Outcome.NOT_APPLICABLE, "No part found anything to check.", parts=parts)

    def _requests(self, trace: TraceRecord) -> Iterator[Request]:
        for judge in self.judges:
            yield from judge.requests(trace)


_BY_KIND: Mapping[str, type[Definition]] = {
    each.kind: each for each in (Judge, CodeCheck, Command, Imported, Pipeline)
}


def read_definition(kind: str, config: Mapping[str, Any]) -> Definition:
    return _BY_KIND[kind].model_validate(config)
