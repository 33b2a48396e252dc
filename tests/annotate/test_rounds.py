from collections import Counter

import pytest
from django.utils import timezone

from annotate.models import Outcome, Round
from annotate.notes import active_notes, save_note
from annotate.overlap import overlap_of, reopen, settle
from annotate.queue import default_scope, reading_queue
from annotate.rounds import add_reader, reassign, shares_of, start_round
from calibration.labels.questions import create_question
from core.errors import BadInput, Forbidden, NotFound
from core.models import Role
from core.stats.rate import Rate
from tests.support.labelling import url
from tests.support.team import add_traces, draft, join, signed_in
from traces.samples import draw_sample
from traces.store.queries import traces_of


@pytest.fixture
def second(owner):
    return join(owner, Role.REVIEWER, "Second")


@pytest.fixture
def round(lead, reviewer, second):
    """Four traces for both reviewers, and six more for each."""
    add_traces(lead, map(draft, range(20)))
    return start_round(lead, [reviewer.pk, second.pk], size=16, overlap=4, seed=1)


def share(member):
    return list(reading_queue(member, "round").waiting)


def read(member, *texts, count=None):
    """The first traces get these notes, and the rest are fine."""
    traces = share(member)[:count]
    padded = [*texts, *[""] * len(traces)]
    return [save_note(member, trace, text) for trace, text in zip(traces, padded, strict=False)]


def totals(lead, round):
    return [(each.done, each.total) for each in shares_of(lead, round)]


def test_everybody_reads_the_overlap_and_the_rest_is_shared_out(round, lead, reviewer, second):
    assert share(reviewer)[:4] == share(second)[:4]
    assert Counter(Counter(share(reviewer) + share(second)).values()) == {2: 4, 1: 12}
    assert (default_scope(reviewer), default_scope(lead)) == ("round", "unread")
    assert reading_queue(lead, "unread").waiting.count() == 4

    read(reviewer, count=5)
    assert totals(lead, round) == [(5, 10), (0, 10)]
    assert [each.time_left for each in shares_of(lead, round)] == ["under a minute", None]
    queue = reading_queue(reviewer, "round")
    ahead = queue.ahead(2)
    assert (queue.count_done(), ahead.beyond, ahead.time_left) == (5, 3, "under a minute")


def test_a_round_starts_from_a_sample_once(lead, reviewer, outsider):
    add_traces(lead, map(draft, range(9)))
    sample = draw_sample(lead, traces_of(lead), "traces", size=5)
    client = signed_in(lead)
    page = f"/p/drafts/read/rounds?sample={sample.pk}"
    assert str(sample) in client.get(page).text
    assert client.post(page, {"reader_ids": [reviewer.pk]}).url == "/p/drafts/read/rounds/1"
    assert share(reviewer) == [item.trace for item in sample.items.order_by("pk")]

    with pytest.raises(BadInput, match="Round 1 already"):
        start_round(lead, [lead.pk], sample_id=sample.pk)
    with pytest.raises(NotFound):
        start_round(outsider, [outsider.pk], sample_id=sample.pk)
    with pytest.raises(BadInput, match="at least one reader"):
        start_round(lead, [outsider.pk])


def test_the_link_to_a_round_has_the_public_address(round, lead, settings):
    settings.PUBLIC_URL = "https://notes.example.com"
    page = signed_in(lead).get("/p/drafts/read/rounds/1").text
    assert "https://notes.example.com/p/drafts/read?scope=round" in page


def test_a_late_reader_gets_the_overlap_and_an_even_part_of_the_rest(round, lead, reviewer):
    read(reviewer, count=7)
    assert add_reader(lead, round, lead.pk) == 4 + 3
    assert totals(lead, round) == [(0, 7), (7, 10), (0, 7)]
    with pytest.raises(BadInput, match="already"):
        add_reader(lead, round, lead.pk)


def test_handing_over_keeps_what_was_read_and_loses_no_trace(round, lead, reviewer, second):
    notes = read(reviewer, "Wrong price", count=2)
    assert reassign(lead, round, reviewer.pk, second.pk) == 8
    assert totals(lead, round) == [(2, 2), (0, 16)]
    assert len(set(share(second))) == 16
    assert list(active_notes(lead)) == notes


def test_only_a_lead_changes_a_round(round, reviewer, second, lead, outsider):
    [note] = read(reviewer, count=1)
    for change in (
        lambda: start_round(reviewer, [reviewer.pk]),
        lambda: add_reader(reviewer, round, lead.pk),
        lambda: reassign(reviewer, round, reviewer.pk, second.pk),
        lambda: settle(reviewer, note.pk),
        lambda: reopen(reviewer, note.pk),
    ):
        with pytest.raises(Forbidden):
            change()
    with pytest.raises(NotFound):
        reassign(lead, round, reviewer.pk, outsider.pk)
    with pytest.raises(NotFound):
        settle(outsider, note.pk)


def test_readers_are_blind_until_they_are_through(round, owner, lead, reviewer, second):
    read(second, "Wrong price", "Rude")
    put_off = share(reviewer)[0]
    save_note(reviewer, put_off, "", outcome=Outcome.LATER)
    read(reviewer, count=8)

    def page(member):
        return signed_in(member).get("/p/drafts/read/rounds/1").text

    assert "Rude" not in page(reviewer)
    assert "Rude" not in page(join(owner, Role.REVIEWER, "Not in it"))
    assert "Rude" in page(lead)
    read(reviewer)
    assert "Rude" in page(reviewer)
    assert "Wrong price" not in page(reviewer)
    save_note(reviewer, put_off, "", based_on=1)
    assert "Wrong price" in page(reviewer)


def test_agreement_is_of_the_blind_notes(round, lead, reviewer, second):
    read(second, "Wrong price", "Rude")
    slip, swayed = read(reviewer, count=2)
    save_note(reviewer, slip.trace, "Bad price", based_on=1)
    read(reviewer)
    assert overlap_of(lead, round).open_differences == 1

    save_note(reviewer, swayed.trace, "Rude indeed", based_on=1)
    overlap = overlap_of(lead, round)
    assert overlap.open_differences == 0
    assert (overlap.agreement.agreed, overlap.agreement.value) == (Rate(3, 4), 0.5)


def test_a_settled_difference_counts_once_until_a_note_changes_sides(round, lead, reviewer, second):
    fault, fine = read(second, "Wrong price")[0], read(reviewer)[0]

    def standing():
        return set(active_notes(lead).filter(trace=fault.trace))

    settle(lead, fault.pk)
    settle(lead, fine.pk)
    save_note(second, fault.trace, "Wrong price, reworded", based_on=1)
    assert standing() == {fine}
    assert overlap_of(lead, round).open_differences == 0
    assert overlap_of(lead, round).agreement.agreed == Rate(3, 4)

    reopen(lead, fine.pk)
    assert standing() == {fault, fine}
    settle(lead, fine.pk)
    save_note(reviewer, fine.trace, "", outcome=Outcome.UNDONE, based_on=1)
    assert standing() == {fault}


def test_a_round_of_all_traces_says_so_and_leaves_none_to_ask_for(lead):
    add_traces(lead, map(draft, range(5)))
    client, rounds = signed_in(lead), url(lead, "rounds")
    asked = {"size": 500, "only_unread": "on", "reader_ids": [lead.pk]}

    started = client.post(rounds, asked, follow=True).text

    assert "You asked for 500 traces, and got all that there were to draw from: 5." in started
    assert "0 traces that nobody has read or been asked to read" in client.get(rounds).text
    assert "each is read, or waits in a round" in client.post(rounds, asked).text


def test_a_sample_that_is_smaller_than_was_asked_for_says_so(lead):
    add_traces(lead, map(draft, range(5)))

    def page_after_drawing(size):
        asked = {"size": size, "method": "random"}
        return signed_in(lead).post(url(lead, "new-sample"), asked, follow=True).text

    assert "You asked for 6 traces" in page_after_drawing(6)
    assert "You asked for" not in page_after_drawing(5)


def test_lists_of_samples_name_a_round_and_say_if_it_is_cancelled(lead, round):
    question = create_question(lead, "Is it right?")
    pages = [url(lead, "question", question.pk), url(lead, "samples")]
    for page in pages:
        assert "Round 1 · 16 of 20" in signed_in(lead).get(page).text

    Round.objects.update(archived_at=timezone.now())

    for page in pages:
        assert "Round 1 (cancelled) · 16 of 20" in signed_in(lead).get(page).text
