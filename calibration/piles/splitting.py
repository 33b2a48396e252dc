"""Split labels into a build pile and a sealed pile, and give each later label its pile."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import chain

from django.db import transaction
from django.db.models import Exists, OuterRef

from calibration.labels.counted import counted_answers
from calibration.labels.routes import labels_on, only_picked
from calibration.models import Answer, Pile, PileMember, Question, Split
from calibration.piles.assignment import choose_piles, choose_piles_by_lot, room_in_build_pile
from calibration.piles.membership import (
    PileCounts,
    count_piles,
    pile_counts,
    piles_of,
    store_piles,
)
from calibration.piles.relatives import related_groups_of, store_sketches
from calibration.piles.reserve import is_reserved, picks_were_made
from core.errors import BadInput
from core.models import Member, Role
from core.projects import lock_project
from traces.models import Trace
from traces.store.queries import batches

USUAL_BUILD_SIZE = 40
ATTEMPTS_WITHOUT_LOCK = 3


def usual_build_size(labels: Counter[str]) -> int:
    """Return the size to offer for the build pile.

    It never takes more than half of the rarer answer, which the sealed pile needs more.
    """
    return min(USUAL_BUILD_SIZE, min(labels[Answer.PASS], labels[Answer.FAIL]) // 2 * 2)


def split_piles(
    lead: Member, question: Question, *, build_size: int | None = None, seed: int = 0
) -> PileCounts:
    """Split the labels: half passes and half fails for the build pile, and the rest sealed.

    The split is permanent. From now on each new label gets its pile as it is saved, and splitting
    again moves no trace. Once picks have been made, the lot of `reserve` decides instead.
    """
    lead.require(Role.LEAD)
    size = _checked_build_size(question, build_size)

    def store(piles: dict[str, str]) -> None:
        values = {"build_size": size, "seed": seed, "split_by": lead}
        Split.objects.update_or_create(question=question, defaults=values)
        store_piles(question, piles)

    _choose_then_lock(question, Split(build_size=size, seed=seed), store)
    return pile_counts(question)


def preview_split(question: Question, build_size: int) -> PileCounts:
    """Return the piles that `split_piles` would make with its usual seed, and store nothing."""
    split = Split(build_size=_checked_build_size(question, build_size), seed=0)
    piles = _piles_for_new_labels(question, split) | piles_of(question)
    return count_piles(counted_answers(question), piles)


def assign_piles_to_new_labels(question: Question, among: Collection[str] | None = None) -> None:
    """Give a pile to each label that counts and has none, once the question has been split.

    Whatever makes a label count ends with this, in the same transaction and holding
    `lock_project`: a save, a merge and a rewording. Readers never need it. `among` narrows it to
    the traces with a few ids.
    """
    split = Split.objects.filter(question=question).first()
    if split:
        store_sketches(question)
        store_piles(question, _piles_for_new_labels(question, split, among))


def prepare_to_assign(question: Question) -> None:
    """Catch up on what `assign_piles_to_new_labels` would have to read. Call it before locking."""
    if Split.objects.filter(question=question).exists():
        store_sketches(question)


def owe_piles(question: Question) -> None:
    """Record, with the labels that need it, that `assign_piles_in_bulk` has yet to run."""
    Split.objects.filter(question=question).update(owes_piles=True)


def assign_piles_in_bulk(question: Question) -> None:
    """Do as `assign_piles_to_new_labels` for many labels, and lock only to store their piles."""

    def store(piles: dict[str, str]) -> None:
        store_piles(question, piles)
        Split.objects.filter(question=question).update(owes_piles=False)

    split = Split.objects.filter(question=question).first()
    if split:
        _choose_then_lock(question, split, store)


@transaction.atomic
def retire_sealed_pile(lead: Member, question: Question) -> int:
    """Move the sealed pile into the build pile, and return how many traces moved.

    All of it moves, since keeping only what a judge got right would flatter that judge.
    """
    lead.require(Role.LEAD)
    lock_project(lead.project)
    size = PileMember.objects.filter(question=question, pile=Pile.SEALED).update(pile=Pile.BUILD)
    if not size:
        raise BadInput("The sealed pile is empty, so there is nothing to retire.")
    question.retirements.create(size=size, by=lead)
    question.sliced_by = []
    question.save(update_fields=["sliced_by"])
    defaults = {"build_size": 0, "seed": 0, "split_by": lead}
    Split.objects.update_or_create(question=question, defaults=defaults)
    assign_piles_to_new_labels(question)  # such as those that had relatives in both piles
    return size


def _checked_build_size(question: Question, build_size: int | None) -> int:
    """Return the size to split with, or refuse a split that would leave nothing to measure."""
    counts = pile_counts(question)
    passes, fails = counts.labels[Answer.PASS], counts.labels[Answer.FAIL]
    have = f"{question.name} has {passes} passing and {fails} failing labels"
    if not passes or not fails:
        raise BadInput(f"{have}. Piles need some of each: label more traces first.")
    earlier = Split.objects.filter(question=question).first()
    is_by_lot = picks_were_made(question)
    if build_size is None:
        build_size = earlier.build_size if earlier else usual_build_size(counts.labels)
    elif build_size // 2 >= min(passes, fails) and not (counts.is_split or is_by_lot):
        raise BadInput(
            f"{have}. A build pile of {build_size} takes {build_size // 2} of each, which leaves "
            "the sealed pile nothing to measure. Choose a smaller one, or label more traces."
        )
    return build_size


def _choose_then_lock(
    question: Question, split: Split, store: Callable[[dict[str, str]], None]
) -> None:
    """Choose piles while others can still write, and `store` them under the lock.

    A choice is dropped if labels or piles changed meanwhile. The last one is made under the lock.
    """
    for _ in range(ATTEMPTS_WITHOUT_LOCK):
        store_sketches(question)
        before = _state_of(question)
        piles = _piles_for_new_labels(question, split)
        with transaction.atomic():
            lock_project(question.project)
            if _state_of(question) == before:
                store(piles)
                return
    with transaction.atomic():
        lock_project(question.project)
        store(_piles_for_new_labels(question, split))


def _state_of(question: Question) -> object:
    """Return something that differs whenever a choice of piles may have gone out of date."""
    columns = "pk", "revision", "trace__external_id", "trace__session"
    return set(question.labels.values_list(*columns)), piles_of(question)


def _piles_for_new_labels(
    question: Question, split: Split, among: Collection[str] | None = None
) -> dict[str, str]:
    new = _answers_without_pile(question, among)
    if not new:
        return {}

    groups = related_groups_of(question, around=new)
    piles = _piles_among(question, chain.from_iterable(groups))
    if picks_were_made(question):
        return choose_piles_by_lot(groups, new, piles, sealable=_reserved_among(question, new))
    return choose_piles(groups, new, piles, room=_room(question, split), seed=split.seed)


def _answers_without_pile(question: Question, among: Collection[str] | None) -> dict[str, str]:
    """Return the answers that count and have no pile, but for those of `reserved_picks`."""
    labels = question.labels.all() if among is None else labels_on(question, among)
    member = PileMember.objects.filter(
        question=question, external_id=OuterRef("trace__external_id")
    )
    picks = only_picked(question, among).values("trace")
    held_back = Trace.objects.filter(is_reserved(), pk__in=picks).values("external_id")
    ready = labels.filter(~Exists(member)).exclude(trace__external_id__in=held_back)
    return counted_answers(question, ready.values_list("trace__external_id", flat=True)).answers


def _piles_among(question: Question, external_ids: Iterable[str]) -> dict[str, str]:
    members = PileMember.objects.filter(question=question).values_list("external_id", "pile")
    piles: dict[str, str] = {}
    for some in batches(external_ids):
        piles.update(members.filter(external_id__in=some))
    return piles


def _reserved_among(question: Question, external_ids: Iterable[str]) -> set[str]:
    reserved: set[str] = set()
    for some in batches(external_ids):
        labelled = Trace.objects.filter(pk__in=labels_on(question, some).values("trace"))
        reserved.update(labelled.filter(is_reserved()).values_list("external_id", flat=True))
    return reserved


def _room(question: Question, split: Split) -> Counter[str]:
    """Count the passes and fails that the build pile still has room for."""
    if not split.build_size:  # as after a retirement, when the build pile may be huge
        return Counter()
    members = PileMember.objects.filter(question=question, pile=Pile.BUILD)
    in_build = counted_answers(question, members.values_list("external_id", flat=True))
    return room_in_build_pile(split.build_size, in_build.answers.values())
