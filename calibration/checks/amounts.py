"""Checks that an amount has a source, and stands in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from pydantic import Field

from calibration.checks.check import Options, check, failed, not_applicable, passed, quoted
from calibration.checks.sentences import Sentence, sentence_at, sentences
from calibration.outcome import Finding
from traces.citations import cited_positions, passage_finder
from traces.numbers import Number, find_numbers
from traces.record import TraceRecord

NO_AMOUNT = not_applicable("The answer names no amount.")


class AmountOptions(Options):
    plain_numbers: bool = Field(
        False, description="Also check numbers that are not money or a percentage, as in 30 days."
    )

    def amounts_in(self, sentence: Sentence) -> list[Number]:
        text, numbers = sentence.text, sentence.numbers
        if not self.plain_numbers:
            return [number for number in numbers if number.is_amount]
        is_list_item = bool(numbers) and text.startswith((". ", ") "), numbers[0].end)
        return list(numbers[1:] if is_list_item and numbers[0].start == 0 else numbers)


@dataclass(frozen=True, slots=True)
class Claim:
    """A sentence of the answer with its amounts, if any, and the passages cited for them."""

    sentence: Sentence
    amounts: list[Number]
    positions: set[int]

    def written(self, amount: Number) -> str:
        return self.sentence.text[amount.start : amount.end]

    def quote(self, amount: Number) -> str:
        text = self.sentence.text
        return text if len(text) <= 480 else sentence_at(text, amount.start)


def claims(trace: TraceRecord, options: AmountOptions, otherwise: set[int]) -> Iterator[Claim]:
    """A sentence with no marker of its own is held against the `otherwise` passages."""
    find = passage_finder(trace)
    for sentence in sentences(trace.answer):
        own = {position for position in map(find, sentence.targets) if position is not None}
        yield Claim(sentence, options.amounts_in(sentence), own if sentence.targets else otherwise)


def passage_names(trace: TraceRecord, positions: Iterable[int]) -> str:
    passages = [trace.context[position] for position in sorted(positions)]
    names = [quoted(passage.get("title") or passage["ref"]) for passage in passages[:3]]
    return " or ".join(names) + (" or the other passages" if len(passages) > 3 else "")


def not_in_passage(trace: TraceRecord, claim: Claim, amount: Number) -> Finding:
    why = (
        f"is not in {passage_names(trace, claim.positions)}"
        if claim.positions
        else "cites a passage that was not retrieved"
    )
    return failed(f"{claim.written(amount)} {why}.", claim.quote(amount))


@check("Fails when a sentence has an amount and no citation.", AmountOptions)
def no_unsourced_number(trace: TraceRecord, options: AmountOptions) -> Finding:
    finding = NO_AMOUNT
    for claim in claims(trace, options, set()):
        if not claim.amounts:
            continue
        if not claim.sentence.targets:
            amount = claim.amounts[0]
            return failed(f"{claim.written(amount)} has no citation.", claim.quote(amount))
        finding = passed("Every sentence with an amount has a citation.")
    return finding


@check("Fails when an amount is not in the passage cited for it.", AmountOptions)
def number_in_cited_passage(trace: TraceRecord, options: AmountOptions) -> Finding:
    cited = cited_positions(trace)
    standing_in: dict[Decimal, set[int]] = {}
    for position in cited:
        for number in find_numbers(trace.context[position]["text"]):
            standing_in.setdefault(number.value, set()).add(position)

    finding = NO_AMOUNT
    for claim in claims(trace, options, cited):
        for amount in claim.amounts:
            if not (claim.positions or claim.sentence.targets):
                finding = not_applicable("The answer cites no passage to look its amounts up in.")
            elif claim.positions.isdisjoint(standing_in.get(amount.value, set())):
                return not_in_passage(trace, claim, amount)
            else:
                finding = passed("Every amount is in the passage cited for it.")
    return finding
