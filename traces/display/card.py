"""One trace on one screen: the same drawing for reading, labelling and review."""

import json
from dataclasses import dataclass
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from traces.citations import cited_positions
from traces.display.markup import as_markdown, as_plain
from traces.edits import edit_distance, word_diff
from traces.metadata import leaves
from traces.record import Message, Passage, TraceRecord

FACTS_IN_HEADING = 6
LONGEST_FACT = 40
FOLDED_FROM = 400


@dataclass(frozen=True)
class ShownPassage:
    number: int
    passage: Passage
    html: SafeString
    is_cited: bool


@dataclass(frozen=True)
class ShownMessage:
    message: Message
    html: SafeString
    is_folded: bool


def draw_trace(trace: TraceRecord) -> SafeString:
    cited = cited_positions(trace)
    passages = [
        ShownPassage(position + 1, passage, as_plain(passage["text"]), position in cited)
        for position, passage in enumerate(trace.context)
    ]
    facts = [(path, _shown(value)) for path, value in leaves(trace.metadata) if value is not None]
    brief = [fact for fact in facts if len(fact[1]) <= LONGEST_FACT][:FACTS_IN_HEADING]
    cut = [p for p in passages if not p.passage.get("in_prompt", True) and not p.is_cited]
    folded = {p.number for p in cut}
    context: dict[str, Any] = {
        "trace": trace,
        "facts": [(path.rpartition(".")[2], value) for path, value in brief],
        "other_facts": [fact for fact in facts if fact not in brief],
        "input": trace.input and as_plain(trace.input),
        "output": trace.output and as_markdown(trace.output, trace),
        "expected": trace.expected and as_markdown(trace.expected),
        "steps": [_step(message, trace) for message in trace.messages],
        "passages": [p for p in passages if p.number not in folded],
        "cut_passages": cut,
        "cites_any": bool(cited),
    }
    if trace.sent is not None:
        context["diff"] = word_diff(trace.answer, trace.sent)
        context["distance"] = edit_distance(trace.answer, trace.sent)
    return render_to_string("traces/_trace.html", context)


def _step(message: Message, trace: TraceRecord) -> ShownMessage:
    text, role = message["content"], message["role"]
    html = as_markdown(text, trace) if role == "assistant" else as_plain(text)
    is_payload = role in ("system", "tool") and not message.get("error")
    return ShownMessage(message, html, is_folded=is_payload and len(text) > FOLDED_FROM)


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
