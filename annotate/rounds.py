"""Share a sample out between readers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotate.models import FINISHED, SEEN, Assignment, Outcome, Round, first_notes
from annotate.notes import has_note
from annotate.pace import estimate_time_left, finishing_times
from core.errors import BadInput
from core.models import AuditEntry, Member, Role
from core.models.lookup import get_or_not_found
from core.projects import lock_project, members_ever_of, members_of
from core.text import counted
from traces.models import Sample, Trace
from traces.samples import draw_sample, sample_for
from traces.store.counting import trace_count
from traces.store.queries import batches, has_external_id, traces_of
from traces.store.same_text import is_on_any_revision, is_on_same_text

LARGEST_ROUND = 10_000


@dataclass(frozen=True)
class Share:
    """One reader's part of a round."""

    reader: Member
    done: int
    later: int
    total: int

    @property
    def left(self) -> int:
        return self.total - self.done

    @property
    def time_left(self) -> str | None:
        return estimate_time_left(self.left, finishing_times(self.reader))


def unclaimed_traces(member: Member, after: int = 0) -> QuerySet[Trace]:
    """Return the traces past the id `after` that nobody has read or been asked to read.

    One that has changed since it was read is among them.
    """
    # This quickly passes over nearly all that was read. Told the bound only once, PostgreSQL would
    # step through every note from the first.
    seen = first_notes().filter(trace=OuterRef("pk"), trace__gt=after, outcome__in=SEEN)
    return traces_of(member).filter(~Exists(seen), ~_is_claimed(), pk__gt=after)


def count_unclaimed(member: Member) -> int:
    """Count the unclaimed traces, by counting the others, which are few in any project."""
    seen = first_notes().filter(project=member.project, outcome__in=SEEN)
    assigned = Assignment.objects.filter(round__project=member.project)
    ids = seen.values("trace__external_id").union(assigned.values("trace__external_id"))
    claimed = traces_of(member).filter(has_external_id(member.project_id, ids), _is_claimed())
    return trace_count(member.project) - claimed.count()


def _is_claimed() -> Q:
    """Return a filter for traces that were seen as they read now, or that wait in a share."""
    seen = first_notes().filter(is_on_same_text(), outcome__in=SEEN)
    waiting = Assignment.objects.filter(is_on_any_revision(), round__archived_at=None)
    waiting = waiting.exclude(has_note(*SEEN))
    return Q(Exists(seen)) | Q(Exists(waiting))


def rounds_of(member: Member) -> QuerySet[Round]:
    """Return the project's rounds that are not cancelled, newest first."""
    return rounds_ever_of(member).filter(archived_at=None)


def own_rounds(member: Member) -> QuerySet[Round]:
    """Return the rounds in which the member has a share, newest first."""
    own = Assignment.objects.filter(reader=member)
    return rounds_of(member).filter(pk__in=own.values("round"))


def rounds_ever_of(member: Member) -> QuerySet[Round]:
    """Return the project's rounds with the cancelled ones, whose notes still count."""
    return Round.objects.filter(project=member.project).select_related("sample").order_by("-pk")


def with_titles(member: Member, samples: Iterable[Sample]) -> list[tuple[Sample, str]]:
    """Pair each sample with its description, which starts with its round if it has one."""
    # A sample may be read again once its round is cancelled, and the later round then names it.
    rounds = {each.sample_id: each for each in rounds_ever_of(member).reverse()}
    titled = []
    for sample in samples:
        title = str(sample)
        if sample.pk in rounds:
            round = rounds[sample.pk]
            title = f"{round} (cancelled) · {title}" if round.is_archived else f"{round} · {title}"
        titled.append((sample, title))
    return titled


def round_for(member: Member, number: int) -> Round:
    """Return the round with this number, or raise `NotFound`."""
    return get_or_not_found(rounds_ever_of(member), f"round {number}", number=number)


@transaction.atomic
def start_round(
    lead: Member,
    reader_ids: Sequence[int],
    *,
    sample_id: int | None = None,
    size: int = 100,
    overlap: int = 0,
    method: Sample.Method = Sample.Method.RANDOM,
    only_unread: bool = True,
    seed: int | None = None,
) -> Round:
    """Share a sample out between readers, who all get its first `overlap` traces.

    Without a `sample_id`, a sample of `size` traces is drawn.
    """
    lead.require(Role.LEAD)
    lock_project(lead.project)
    readers = list(members_of(lead).filter(pk__in=reader_ids))
    if not readers:
        raise BadInput("Pick at least one reader for the round.")
    if sample_id is None:
        traces = unclaimed_traces(lead) if only_unread else traces_of(lead)
        if only_unread and not traces.exists() and traces_of(lead).exists():
            raise BadInput(
                "There are no unread traces to draw from: each is read, or waits in a round. "
                "Draw from all traces, or add readers to that round."
            )
        population = "unread traces" if only_unread else "traces"
        sample = draw_sample(lead, traces, population, size=size, method=method, seed=seed)
    else:
        sample = sample_for(lead, sample_id)
    earlier = rounds_of(lead).filter(sample=sample).first()
    if earlier:
        raise BadInput(f"Round {earlier.number} already reads this sample. Add readers there.")
    drawn = list(sample.items.order_by("pk").values_list("trace", flat=True)[: LARGEST_ROUND + 1])
    if len(drawn) > LARGEST_ROUND:
        raise BadInput(f"A round takes at most {LARGEST_ROUND:,} traces. Draw a smaller sample.")

    number = rounds_ever_of(lead).count() + 1
    new = Round.objects.create(
        project=lead.project,
        number=number,
        sample=sample,
        started_by=lead,
        overlap=min(overlap, len(drawn)),
    )
    shared = [(trace, reader) for trace in drawn[:overlap] for reader in readers]
    in_turn = list(zip(drawn[overlap:], cycle(readers)))
    Assignment.objects.bulk_create(
        Assignment(round=new, trace_id=trace, reader=reader) for trace, reader in shared + in_turn
    )
    return new


def shares_of(member: Member, round: Round) -> list[Share]:
    """Return each reader's progress in a round."""
    members = members_ever_of(member).in_bulk()
    per_reader = round.assignments.values_list("reader").annotate(
        done=Count("trace__external_id", distinct=True, filter=has_note(*FINISHED)),
        later=Count(
            "trace__external_id",
            distinct=True,
            filter=has_note(Outcome.LATER) & ~has_note(*FINISHED),
        ),
        total=Count("trace__external_id", distinct=True),
    )
    return [Share(members[reader], *counts) for reader, *counts in per_reader.order_by("reader")]


@transaction.atomic
def add_reader(lead: Member, round: Round, reader_id: int) -> int:
    """Add a reader to a round, and return how many traces they get.

    They get the overlap, and an even part of what nobody has started.
    """
    newcomer = _reader(lead, round, reader_id)
    if round.assignments.filter(reader=newcomer).exists():
        raise BadInput(f"{newcomer.author.name} is already reading round {round.number}.")
    shared = list(
        round.sample.items.order_by("pk").values_list("trace", flat=True)[: round.overlap]
    )

    in_overlap = set(shared)
    waiting: dict[int, list[int]] = defaultdict(list)
    unseen = round.assignments.filter(~has_note(*SEEN)).order_by("pk")
    for pk, reader, trace in unseen.values_list("pk", "reader", "trace"):
        if trace not in in_overlap:
            waiting[reader].append(pk)
    taken = _take_an_even_part(list(waiting.values()))
    if not shared and not taken:
        raise BadInput(f"Round {round.number} has nothing left to share. Start a new round.")

    Assignment.objects.bulk_create(
        Assignment(round=round, trace_id=trace, reader=newcomer) for trace in shared
    )
    _hand_to(newcomer, taken)
    AuditEntry.log(lead, "add_reader", f"{newcomer.author.name} to round {round.number}")
    return len(shared) + len(taken)


@transaction.atomic
def reassign(lead: Member, round: Round, from_id: int, to_id: int) -> int:
    """Hand over all that one reader has not finished, and return how many traces that is.

    What the receiver already has is not read twice: it only leaves the giver's share.
    """
    receiver = _reader(lead, round, to_id)
    giver = get_or_not_found(members_ever_of(lead), "such member", pk=from_id)
    if giver == receiver:
        raise BadInput("Pick somebody else to hand the traces to.")
    unfinished = round.assignments.filter(~has_note(*FINISHED), reader=giver)
    count = unfinished.count()
    unfinished.filter(trace__in=round.assignments.filter(reader=receiver).values("trace")).delete()
    _hand_to(receiver, list(unfinished.values_list("pk", flat=True)))
    moved = f"{counted(count, 'trace')} of round {round.number}"
    AuditEntry.log(lead, "reassign", f"{moved}: {giver.author.name} to {receiver.author.name}")
    return count


def _take_an_even_part(shares: list[list[int]]) -> list[int]:
    """Take assignments from the longest shares until the new one is about as long as they are."""
    taken: list[int] = []
    while True:
        longest = max(shares, key=len, default=[])
        if len(longest) <= len(taken) + 1:
            return taken
        taken.append(longest.pop())  # from the end, which no open tab has fetched yet


def _reader(lead: Member, round: Round, member_id: int) -> Member:
    lead.require(Role.LEAD)
    if round.is_archived:
        raise BadInput(f"Round {round.number} is cancelled. Bring it back first.")
    lock_project(lead.project)
    return get_or_not_found(members_of(lead), "such member", pk=member_id)


def _hand_to(reader: Member, assignment_ids: list[int]) -> None:
    for batch in batches(assignment_ids):
        Assignment.objects.filter(pk__in=batch).update(reader=reader)
