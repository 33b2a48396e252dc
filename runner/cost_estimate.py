"""What a run would send to whom, and what it would cost, before anything is sent."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from core.llm.calls import uncached_requests
from core.llm.config import endpoint_of, is_left_to_workers
from core.llm.messages import ModelName, Request
from core.llm.prices import CostEstimate, estimate
from core.llm.providers import recipient
from core.models import Project
from core.text import counted
from evaluators.base import Evaluator, Kind
from evaluators.judge_prompt import USUAL_REPLY_TOKENS
from evaluators.sight import PARTS
from runner.jobs import records_for

WITH_EARLIER_TURNS = "A trace of a session goes with its earlier turns."


@dataclass(frozen=True)
class RunCostEstimate:
    """The calls that a run still has to pay for, and what each of them sends."""

    estimate: CostEstimate
    is_ceiling: bool  # a pipeline skips its judges wherever something has already failed
    disclosure: str
    lacking: Counter[str] = field(default_factory=Counter)  # traces not sent, by what they lack

    @property
    def cost(self) -> str:
        """The calls and their cost, and any traces that the judge cannot be asked about."""
        sentences = [
            f"The judge cannot be asked about {counted(count, 'trace')} with no {what}, "
            "and gives an error there."
            for what, count in self.lacking.most_common()
        ]
        if self.estimate.calls:
            calls = f"At most {self.estimate}." if self.is_ceiling else f"{self.estimate}."
            sentences.insert(0, calls)
        return " ".join(sentences) or "No model calls are needed."

    def __str__(self) -> str:
        return f"{self.disclosure} {self.cost}" if self.estimate.calls else self.cost


def estimate_cost(
    project: Project, evaluator: Evaluator, trace_ids: Iterable[int]
) -> RunCostEstimate | None:
    """Estimate a run on these traces. Return None if the evaluator never asks a model."""
    if not evaluator.judges:
        return None

    has_earlier_turns = False
    lacking: Counter[str] = Counter()

    def requests() -> Iterator[Request]:
        nonlocal has_earlier_turns
        for _, record in records_for(evaluator, trace_ids):
            has_earlier_turns |= bool(record.earlier)
            wanted = list(evaluator.requests(record))
            if len(wanted) < len(evaluator.judges) and (what := evaluator.lacking_in(record)):
                lacking[what] += 1
            yield from wanted

    cost = estimate(uncached_requests(project, requests()), USUAL_REPLY_TOKENS)
    return RunCostEstimate(
        cost,
        is_ceiling=evaluator.kind == Kind.PIPELINE,
        disclosure=disclosure(evaluator, with_earlier_turns=has_earlier_turns),
        lacking=lacking,
    )


def disclosure(evaluator: Evaluator, *, with_earlier_turns: bool = False) -> str:
    """Say which parts of a trace the evaluator sends to whom. It is empty if it sends none."""
    judges = evaluator.judges
    if not judges:
        return ""
    sent = [part for part in PARTS if any(part not in judge.hidden for judge in judges)]
    if any(judge.shows_expected for judge in judges):
        sent.append("expected answer")
    whom = " and ".join(describe_recipient(model) for model in evaluator.models)
    sends = f"Each call sends the prompt and one trace ({', '.join(sent)}) to {whom}."
    return f"{sends} {WITH_EARLIER_TURNS}" if with_earlier_turns else sends


def describe_recipient(model: ModelName) -> str:
    """Name who receives a model's requests, for the middle of a sentence."""
    who = recipient(model.provider, endpoint_of(model.provider)).replace("The server", "the server")
    if is_left_to_workers(model):
        who += ", or the server that the workers are set to"
    return f"{who} ({model.model})"
