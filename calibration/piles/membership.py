"""Look up which trace is in which pile, and what each pile holds."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from calibration.labels.counted import (
    STALE,
    CountedAnswers,
    CountedLabels,
    counted_answers_of,
    counted_labels,
)
from calibration.labels.routes import only_picked
from calibration.models import Answer, Label, LabelRevision, Pile, PileMember, Question
from calibration.piles.relatives import labelled_traces, related_groups_of
from calibration.piles.reserve import is_reserved
from core.models import Member, Project, Role
from core.models.bulk import insert_values
from core.stats.gate import FEWEST_LABELS
from traces.models import Trace

ENOUGH_TO_SPLIT = 40  # of each answer
IN_NO_PILE = "in neither pile"
IN_A_SPLIT_SESSION = "of a session that has a turn in the build pile"


@dataclass(frozen=True)
class PileCounts:
    """How many of a question's labels are passes and fails, in each pile."""

    build: Counter[str]
    sealed: Counter[str]
    waiting: Counter[str]  # labelled, and in neither pile
    left_out: Counter[str]
    is_split: bool  # it stays so after a rewording, when no label in the piles counts

    @property
    def is_ready_to_split(self) -> bool:
        return min(self.labels[Answer.PASS], self.labels[Answer.FAIL]) >= ENOUGH_TO_SPLIT

    @property
    def labels(self) -> Counter[str]:
        """The passes and fails that count, in a pile or not."""
        return self.build + self.sealed + self.waiting

    @property
    def sizes(self) -> dict[str, int]:
        """The number of labels in each pile, by the pile's name."""
        return {name: sum(answers.values()) for name, answers in self.as_json().items()}

    @property
    def sealed_shortage(self) -> str:
        """A warning if the sealed pile has too few of an answer for any judge to earn trust."""
        fails, passes = self.sealed[Answer.FAIL], self.sealed[Answer.PASS]
        if min(fails, passes) >= FEWEST_LABELS:
            return ""
        return (
            f"With {fails:,} failing and {passes:,} passing, the sealed pile is too small to trust "
            f"any judge. That takes at least {FEWEST_LABELS} of each."
        )

    @property
    def how_to_fill_a_pile(self) -> str:
        """What to do about a pile in which no label counts."""
        if not self.is_split:
            return "Label traces, then split them into piles on the question's page."
        if self.left_out[STALE]:
            return "The question has been reworded. Label its traces again, or restore the wording."
        if self.waiting:
            return "Label more traces, or deal out the new labels on the question's page."
        return "Label more traces."

    def as_json(self) -> dict[str, dict[str, int]]:
        piles = {"build": self.build, "sealed": self.sealed, "waiting": self.waiting}
        return {
            name: {"pass": answers["pass"], "fail": answers["fail"]}
            for name, answers in piles.items()
        }


def piles_of(question: Question) -> dict[str, str]:
    """Return the pile of each trace that has one, by the trace's id."""
    return dict(PileMember.objects.filter(question=question).values_list("external_id", "pile"))


def sealed_ids(question: Question) -> QuerySet[PileMember, str]:
    """Return the ids of the traces in a question's sealed pile."""
    sealed = PileMember.objects.filter(question=question, pile=Pile.SEALED)
    return sealed.values_list("external_id", flat=True)


def sealed_anywhere(project: Project) -> QuerySet[PileMember, str]:
    """Return the ids of the traces that any of the project's questions has sealed."""
    sealed = PileMember.objects.filter(question__project=project, pile=Pile.SEALED)
    return sealed.values_list("external_id", flat=True)


def pile_counts(question: Question) -> PileCounts:
    """Count the passes and fails in each pile."""
    return pile_counts_of([question])[question]


def pile_counts_of(questions: Sequence[Question]) -> dict[Question, PileCounts]:
    """Return the `pile_counts` of several of a project's questions at once."""
    piles: dict[int, dict[str, str]] = defaultdict(dict)
    members = PileMember.objects.filter(question__in=questions)
    for question_id, external_id, pile in members.values_list("question", "external_id", "pile"):
        piles[question_id][external_id] = pile
    counting = counted_answers_of(questions)
    return {each: count_piles(counting[each], piles[each.pk]) for each in questions}


def count_piles(counting: CountedAnswers, piles: Mapping[str, str]) -> PileCounts:
    """Count the passes and fails that these piles would hold."""
    counts: dict[str | None, Counter[str]] = {pile: Counter() for pile in (*Pile, None)}
    for external_id, answer in counting.answers.items():
        counts[piles.get(external_id)][answer] += 1
    return PileCounts(
        build=counts[Pile.BUILD],
        sealed=counts[Pile.SEALED],
        waiting=counts[None],
        left_out=Counter(counting.reasons.values()),
        is_split=bool(piles),
    )


def labels_in(question: Question, pile: Pile) -> CountedLabels:
    """Return a pile's labels, and why each trace of this pile or of neither is left out."""
    counting = counted_labels(question)
    piles = piles_of(question)
    labels = {pk: label for pk, label in counting.labels.items() if piles.get(pk) == pile}
    reasons = {pk: why for pk, why in counting.reasons.items() if piles.get(pk) in (pile, None)}
    reasons |= dict.fromkeys(counting.labels.keys() - piles, IN_NO_PILE)
    if pile == Pile.SEALED:
        # Such piles were split before sessions were known, or before a trace named its own.
        for session in sessions_of(question):
            if any(piles.get(pk) == Pile.BUILD for pk in session):
                for pk in session & labels.keys():
                    del labels[pk]
                    reasons[pk] = IN_A_SPLIT_SESSION
    return CountedLabels(labels, reasons)


def build_examples(lead: Member, question: Question) -> list[LabelRevision]:
    """Return the labels a judge may learn from: the build pile's, unless like a sealed trace."""
    lead.require(Role.LEAD)
    members = PileMember.objects.filter(question=question, pile=Pile.BUILD)
    labels = counted_labels(question, among=members.values_list("external_id", flat=True)).labels
    sealed = set(sealed_ids(question))
    barred: set[str] = set()
    for group in related_groups_of(question, around=labels):
        if sealed.intersection(group):
            barred.update(group)
    return [label for pk, label in labels.items() if pk not in barred]


def labels_with_piles(
    question: Question, pile: str | None = None, verdict: str | None = None
) -> list[tuple[Label, str | None]]:
    """Return every author's label with its trace's pile, narrowed to a pile or verdict if given.

    For a pass or a fail these are the labels that count, as `pile_counts` counts them.
    """
    piles = piles_of(question)
    everybodys = question.labels.select_related("trace", "author", "wording")
    labels = list(everybodys.order_by("wording__meaning", "trace", "pk"))
    if verdict is not None:
        labels = [label for label in labels if label.verdict == verdict]
    if verdict in (Answer.PASS, Answer.FAIL):
        counting = {each.label_id for each in counted_labels(question).labels.values()}
        labels = [label for label in labels if label.pk in counting]
    rows = [(label, piles.get(label.trace.external_id)) for label in labels]
    return [(label, its_pile) for label, its_pile in rows if pile in (None, its_pile)]


def reserved_picks(question: Question) -> QuerySet[Trace]:
    """Return the reserved traces that were picked all the same, as by a spot check.

    They wait in neither pile until a fair route brings them up.
    """
    members = PileMember.objects.filter(question=question).values("external_id")
    picks = only_picked(question).exclude(trace__external_id__in=members)
    return Trace.objects.filter(is_reserved(), pk__in=picks.values("trace"))


def sessions_of(question: Question) -> list[set[str]]:
    """Return the ids of the labelled traces of each session."""
    by_session = defaultdict(set)
    in_a_session = labelled_traces(question).exclude(session="")
    for session, external_id in in_a_session.values_list("session", "external_id"):
        by_session[session].add(external_id)
    return list(by_session.values())


def store_piles(question: Question, piles: Mapping[str, str]) -> None:
    """Put traces that have no pile yet in these piles. Call it holding `lock_project`."""
    members = [
        {"question_id": question.pk, "external_id": external_id, "pile": str(pile)}
        for external_id, pile in piles.items()
    ]
    if members:
        insert_values(PileMember, members)
