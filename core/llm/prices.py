"""What calls cost, in US dollars: an owner's own price, else the list shipped in genai-prices."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from core.errors import BadInput
from core.llm.config import own_prices
from core.llm.messages import ModelName, Request
from core.text import counted

MILLION = 1_000_000
# Bytes, not characters, since scripts that take more bytes also take more tokens.
BYTES_PER_TOKEN = 3.5


@dataclass(frozen=True)
class Estimate:
    calls: int
    cost: Decimal | None  # None where a model has no known price
    input_tokens: int = 0

    def __str__(self) -> str:
        if not self.calls:
            return "no model calls"
        calls = counted(self.calls, "model call")
        if self.cost is None:
            return f"{calls}, cost unknown"
        amount = dollars(self.cost)
        return f"{calls}, {'about ' if amount.startswith('$') else ''}{amount}"


def estimate(requests: Iterable[Request], reply_tokens: int) -> Estimate:
    """`reply_tokens` is the length expected of each reply. Tokens are guessed from text length."""
    calls: Counter[ModelName] = Counter()
    tokens: Counter[ModelName] = Counter()
    for request in requests:
        calls[request.model] += 1
        tokens[request.model] += tokens_in(request)
    total: Decimal | None = Decimal(0)
    for model, count in calls.items():
        # The mean call is priced, not the sum, which would fall into a long prompt's dearer tier.
        each = cost_of(model, tokens[model] // count, reply_tokens)
        total = None if total is None or each is None else total + each * count
    return Estimate(calls.total(), total, tokens.total())


def tokens_in(request: Request) -> int:
    text = f"{request.system}{request.user}{request.schema}"
    return round(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def cost_of(model: ModelName, input_tokens: int, output_tokens: int) -> Decimal | None:
    """Cached input is counted at the full price, so a bill may be lower."""
    if price := own_prices().get(model):
        return (price.input * input_tokens + price.output * output_tokens) / MILLION
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens)
    try:
        return calc_price(usage, model.model, provider_id=model.provider).total_price
    except LookupError:
        return None


def require_price(model: ModelName, input_tokens: int = 0, output_tokens: int = 0) -> Decimal:
    cost = cost_of(model, input_tokens, output_tokens)
    if cost is None:
        raise BadInput(
            f"{model} has no known price, so a spending cap cannot be kept. "
            "Give its price on the Settings page, or run without a cap."
        )
    return cost


def most_cost_of(request: Request) -> Decimal:
    """With the longest reply allowed, and twice the tokens guessed for the prompt."""
    return require_price(request.model, 2 * tokens_in(request), request.max_tokens)


def dollars(cost: Decimal | None) -> str:
    if cost is None:
        return "unknown"
    return "under $0.01" if 0 < cost < Decimal("0.005") else f"${cost:,.2f}"
