"""Time piles on texts with no digits, at a tenth of the size and at the whole of it.

Texts that differ in a number are never compared, so those without any are the slow case.
"""

import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from benchmarks.harness import (
    add_traces,
    median_ms,
    new_project,
    report,
    scratch_installation,
    seconds,
    signed_in,
    size_flag,
)
from benchmarks.invented import invented_traces, vocabulary

if TYPE_CHECKING:
    from calibration.models import Question
    from core.models import Member

SPARE_TRACES = 20
TEMPLATE_WORDS = 80
FEW_WORDS = 150


def without_digits(count: int) -> Iterator[dict[str, Any]]:
    for trace in invented_traces(count):
        yield trace | {"output": re.sub(r"\d", "", trace["output"])}


def from_a_template(count: int, *, blanks: int, choices: int) -> Iterator[dict[str, Any]]:
    """One text, with a few blanks that are each filled with one of a few words."""
    chance, words = random.Random(0), vocabulary()
    template = words[:TEMPLATE_WORDS]
    places = chance.sample(range(TEMPLATE_WORDS), blanks)
    fillers = {place: chance.sample(words[TEMPLATE_WORDS:], choices) for place in places}
    for number in range(count):
        text = [chance.choice(fillers.get(place, [word])) for place, word in enumerate(template)]
        yield {"id": f"d-{number}", "input": " ".join(text), "output": "Done."}


def from_few_words(count: int) -> Iterator[dict[str, Any]]:
    """Texts in which no word is rare, so that the index by rare words rules out no pair."""
    chance, words = random.Random(0), vocabulary()[:FEW_WORDS]
    for number in range(count):
        text = " ".join(chance.choices(words, k=TEMPLATE_WORDS))
        yield {"id": f"d-{number}", "input": text, "output": "Done."}


def labelled_question(lead: "Member", size: int) -> "Question":
    """The first traces have labels, and a third of those fail."""
    from calibration.labels.importing import import_labels
    from calibration.labels.questions import question_named
    from tests.support.team import file_of
    from traces.readers.reviews import read_labels

    rows = [{"trace_id": f"d-{n}", "verdict": "pass" if n % 3 else "fail"} for n in range(size)]
    import_labels(lead, read_labels(file_of(rows)), "right")
    return question_named(lead, "right")


@contextmanager
def timing_transactions() -> Iterator[list[float]]:
    """The seconds that each transaction takes. On SQLite, every one holds the write lock."""
    from django.db import connection, transaction

    durations: list[float] = []
    is_timing = False

    def watch(execute: Callable[..., object], *arguments: object) -> object:
        nonlocal is_timing
        if connection.in_atomic_block and not is_timing:
            is_timing, started = True, time.perf_counter()
            transaction.on_commit(lambda: stop(started))
        return execute(*arguments)

    def stop(started: float) -> None:
        nonlocal is_timing
        is_timing = False
        durations.append(time.perf_counter() - started)

    with connection.execute_wrapper(watch):
        yield durations


def time_piles(name: str, traces: Iterator[dict[str, Any]], size: int) -> tuple[float, float]:
    """Report on a question with so many labels, and return the times of its split and of a save."""
    from django.urls import reverse

    from calibration.labels.labelling import save_label
    from calibration.models import Answer
    from calibration.piles.splitting import split_piles
    from traces.store.queries import traces_named

    lead = new_project(f"{name} {size}")
    add_traces(lead, traces)
    question = labelled_question(lead, size)
    spare = traces_named(lead, (f"d-{size + n}" for n in range(SPARE_TRACES)))

    def label_one() -> None:
        save_label(lead, question, spare.popitem()[1], Answer.PASS)

    def page_after_a_label(page: str) -> float:
        client, url = signed_in(lead), reverse(page, args=[lead.project.slug, question.pk])
        assert client.get(url).status_code == 200
        label_one()
        return median_ms(lambda: client.get(url), runs=3)

    print(f"{name}, {size:,} labels")
    with timing_transactions() as locks:
        split = seconds(lambda: split_piles(lead, question))
    report("  Split", split, "s", at_most=10)
    report("  Longest transaction of the split", max(locks), "s", at_most=1)
    save = median_ms(label_one, runs=5)
    report("  Save a label", save, "ms", at_most=100)
    if size <= 1_200:
        report("  The question's page", page_after_a_label("question"), "ms", at_most=300)
        report("  The new-judge page", page_after_a_label("new-judge"), "ms", at_most=300)
    return split, save


def main(size: int) -> None:
    small_split, small_save = time_piles(
        "Prose", without_digits(size // 10 + SPARE_TRACES), size // 10
    )
    split, save = time_piles("Prose", without_digits(size + SPARE_TRACES), size)
    report("Ten times the labels: split", split / small_split, "times", at_most=15)
    report("Ten times the labels: save", save / small_save, "times", at_most=2)

    nearly_alike = from_a_template(size + SPARE_TRACES, blanks=16, choices=30)
    time_piles("A template, four fifths the same", nearly_alike, size)
    no_rare_words = from_few_words(size + SPARE_TRACES)
    time_piles(f"Prose of only {FEW_WORDS} different words", no_rare_words, size)
    all_alike = from_a_template(size + SPARE_TRACES, blanks=4, choices=30)
    time_piles("A template, all near-duplicates", all_alike, size)


if __name__ == "__main__":
    labels = size_flag(12_000)
    with scratch_installation():
        main(labels)
