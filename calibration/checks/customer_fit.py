"""The check that an amount is the right one for this customer, and not merely in the passage."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from pydantic import Field

from calibration.checks.amounts import (
    NO_AMOUNT,
    AmountOptions,
    Claim,
    claims,
    not_in_passage,
    passage_names,
)
from calibration.checks.arithmetic import Operand, follows
from calibration.checks.check import check, failed, not_applicable, passed
from calibration.checks.periods import periods
from calibration.checks.plans import Plans
from calibration.checks.sentences import Sentence, sentences
from calibration.checks.sources import superseded_positions
from calibration.outcome import Finding
from traces.citations import cited_positions
from traces.metadata import lookup
from traces.numbers import Number, find_numbers
from traces.record import TraceRecord

_COUNT_WORDS = {
    word: Decimal(count)
    for words in (
        "two three four five six seven eight nine ten eleven twelve",
        "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    )
    for count, word in enumerate(words.split(), start=2)
}
_MOST_COUNTS = 10  # tried as factors in one sentence


class FitOptions(AmountOptions):
    field: str = Field(
        "plan", min_length=1, description="The metadata field that decides which amount applies."
    )
    values: list[str] = Field(
        [],
        max_length=40,
        description="Every value of that field, as the passages write it, such as Starter and Pro. "
        "Left empty, they are guessed from the passages.",
    )


@dataclass(frozen=True, slots=True)
class Terms:
    """Whom and what time an amount is for. Empty where the text does not say."""

    plans: frozenset[str]
    period: str | None


@check(
    "Fails when an amount is not in the passage cited for it, or stands there for another plan, "
    "another period or a superseded revision.",
    FitOptions,
)
def number_fits_customer(trace: TraceRecord, options: FitOptions) -> Finding:
    cited = cited_positions(trace) or set(range(len(trace.context)))
    answer = list(claims(trace, options, cited))
    if not any(claim.amounts for claim in answer):
        return NO_AMOUNT
    if not trace.context and not any(claim.sentence.targets for claim in answer):
        return not_applicable("There is no passage to look the amounts up in.")

    sources = _Sources(trace, options, cited)
    repeated = {_key(number) for number in find_numbers(trace.question)}
    known, doubtful = [], []
    for claim, amount, terms, counts in _statements(answer, sources.plans):
        operand = Operand(*_key(amount), terms.period)
        if _key(amount) in repeated or sources.support(amount, terms, claim.positions, counts):
            known.append(operand)
        elif sources.state(amount):  # on other terms, which no lucky sum makes up for
            return sources.objection(claim, amount, terms)
        else:
            doubtful.append((claim, amount, terms, counts, operand))

    asked = [count for sentence in sentences(trace.question) for count in _counts(sentence)]
    for claim, amount, terms, counts, operand in doubtful:
        if not follows(operand, known, counts + asked[:_MOST_COUNTS]):
            return sources.objection(claim, amount, terms)
        known.append(operand)
    return passed("Every amount fits this customer, follows from those that do, or is their own.")


def _statements(
    answer: list[Claim], plans: Plans
) -> Iterator[tuple[Claim, Number, Terms, list[Decimal]]]:
    """Each amount of the answer, the terms it is offered on, and the counts in its sentence."""
    before = ""
    for claim in answer:
        text = claim.sentence.text
        if claim.amounts:
            # "You could move up to Business. That costs 59 €."
            in_view = plans.named_in(before) | plans.named_in(text) | {plans.own}
            counts = _counts(claim.sentence)
            for amount, terms in _with_terms(text, claim.amounts, plans):
                offered = terms.plans or (in_view if plans.own else frozenset())
                yield claim, amount, replace(terms, plans=offered), counts
        before = "" if claim.amounts and plans.own in plans.named_in(text) else text


class _Sources:
    """The numbers in the cited passages, each with the terms that it stands under there."""

    def __init__(self, trace: TraceRecord, options: FitOptions, cited: set[int]) -> None:
        self._trace, self._cited = trace, cited
        self._plain_numbers = options.plain_numbers
        self._superseded = superseded_positions(trace)
        split = [list(sentences(passage["text"])) for passage in trace.context]
        own = lookup(trace.metadata, options.field)
        self.plans = Plans(
            options.field,
            str(own) if isinstance(own, str | int) else "",
            options.values,
            [sentence for passage in split for sentence in passage],
        )
        self._stated: dict[tuple[Decimal, str], dict[Terms, set[int]]] = {}
        for position in sorted(cited):
            for key, terms in self._read(trace.context[position].get("title", ""), split[position]):
                self._stated.setdefault(key, {}).setdefault(terms, set()).add(position)

    def support(self, amount: Number, terms: Terms, cited: set[int], counts: list[Decimal]) -> bool:
        value, kind = _key(amount)
        if self._give(value, kind, terms, cited):
            return True
        if not amount.is_money:
            return False
        # The price in a sum is often cited a sentence earlier, so any cited passage will do.
        for count in counts:
            # Twelve of something may be months, which turns a monthly price into a yearly one.
            factor_terms = replace(terms, period=None) if count == 12 else terms
            if self._give(value / count, kind, factor_terms, self._cited):
                return True
        return False

    def state(self, amount: Number) -> bool:
        return _key(amount) in self._stated

    def objection(self, claim: Claim, amount: Number, terms: Terms) -> Finding:
        for stated, positions in self._stated.get(_key(amount), {}).items():
            if not (here := positions & claim.positions):
                continue
            where = passage_names(self._trace, here)
            if here <= self._superseded:
                why = f"comes from {where}, which has been superseded"
            elif not _share_a_plan(stated, terms):
                wanted = (
                    f"the customer is on {self.plans.own.title()}"
                    if self.plans.own in terms.plans
                    else f"the answer gives it for {_listed(terms.plans)}"
                )
                why = f"is for {_listed(stated.plans)} in {where}, but {wanted}"
            else:
                why = f"is per {stated.period} in {where}, but the answer says per {terms.period}"
            return failed(f"{claim.written(amount)} {why}.", claim.quote(amount))
        return not_in_passage(self._trace, claim, amount)

    def _give(self, value: Decimal, kind: str, terms: Terms, cited: set[int]) -> bool:
        return any(
            _share_a_plan(stated, terms)
            and (not stated.period or not terms.period or stated.period == terms.period)
            and not (where & cited) <= self._superseded
            for stated, where in self._stated.get((value, kind), {}).items()
        )

    def _read(
        self, title: str, passage: list[Sentence]
    ) -> Iterator[tuple[tuple[Decimal, str], Terms]]:
        heading = self.plans.named_in(title)
        # A table may name its currency once, at the top.
        has_money = any(number.is_money for sentence in passage for number in sentence.numbers)
        for sentence in passage:
            text = sentence.text
            if not sentence.numbers and len(text.split(maxsplit=4)) <= 4 and text[-1] != ".":
                heading = self.plans.named_in(text)
            amounts = [number for number in sentence.numbers if number.is_amount]
            counts = [number for number in sentence.numbers if not number.is_amount]
            for numbers in (amounts, counts if self._plain_numbers or not has_money else []):
                for number, terms in _with_terms(text, numbers, self.plans):
                    stated = replace(terms, plans=terms.plans or heading)
                    yield _key(number), stated
                    if not (has_money or number.is_amount):
                        yield (number.value, "money"), stated


def _with_terms(text: str, numbers: list[Number], plans: Plans) -> Iterator[tuple[Number, Terms]]:
    if numbers:
        terms = map(Terms, plans.beside(text, numbers), periods(text, numbers))
        yield from zip(numbers, terms, strict=True)


def _key(number: Number) -> tuple[Decimal, str]:
    """30 days do not support 30 €."""
    return number.value, "money" if number.is_money else "percent" if number.is_percent else "count"


def _counts(sentence: Sentence) -> list[Decimal]:
    counts = [number.value for number in sentence.numbers if not number.is_amount]
    words = re.findall(r"\w+", sentence.text.lower())
    counts += [_COUNT_WORDS[word] for word in words if word in _COUNT_WORDS]
    return [count for count in dict.fromkeys(counts) if count > 1][:_MOST_COUNTS]


def _share_a_plan(stated: Terms, offered: Terms) -> bool:
    return not stated.plans or not offered.plans or not stated.plans.isdisjoint(offered.plans)


def _listed(plans: frozenset[str]) -> str:
    return " and ".join(sorted(plan.title() for plan in plans))
