"""A form that is sent again acts once, and one that is used again on purpose acts again."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.db.models import F
from django.test import Client

from annotate.notes import save_note
from calibration.labels.questions import create_question, reword
from core.models import Invitation, Submission, Token
from core.web import submissions
from core.web.refilling import refill
from evals.cases import sets
from evals.models import CaseSet
from taxonomy.modes import create_mode, discard_mode, mode_named
from tests.firstfault.test_reading_writes_nothing import tables_written
from tests.support.forms import form_on
from tests.support.labelling import url
from tests.support.stored import tables_holding
from tests.support.team import add_traces, draft, jsonl, signed_in
from transfer.models import Upload


def sender(client, member, route, *args, on=None):
    """Open a page once. Each call sends its form again, as after Back."""
    form = form_on(client, on or url(member, route, *args), route)
    return lambda **typed: form.send(
        client, form.values() | {name: [value] for name, value in typed.items()}
    )


def in_thread(send, **typed):
    try:
        return send(**typed)
    finally:
        connection.close()


@pytest.mark.django_db(transaction=True)
def test_requests_at_the_same_moment_act_once_and_all_end_at_the_result(owner, monkeypatch):
    client = signed_in(owner)
    form = form_on(client, url(owner, "evals"), "evals")
    all_found_no_claim, claim = threading.Barrier(3, timeout=60), submissions._claim

    def claim_together(*args):
        all_found_no_claim.wait()
        return claim(*args)

    def send():
        same_browser = Client()
        same_browser.cookies.update(client.cookies)
        return form.send(same_browser, form.values() | {"name": ["drafts"]})

    monkeypatch.setattr(submissions, "_claim", claim_together)
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(in_thread, [send] * 3))

    result = url(owner, "case-set", CaseSet.objects.get().pk)
    assert [answer["Location"] for answer in answers] == [result] * 3


def test_a_reloaded_token_page_makes_no_second_token_and_stores_no_secret(owner):
    client = signed_in(owner)
    send = sender(client, owner, "tokens")
    secret = send(name="CI").context["secret"]
    sender(client, owner, "evals")(name="made in another tab")

    page = client.get(send(name="CI")["Location"]).text

    assert Token.objects.count() == 1
    assert "cannot be shown again" in page
    assert secret not in page
    assert not tables_holding(secret)


def test_an_edit_or_a_fresh_page_acts_again(owner):
    client = signed_in(owner)
    send = sender(client, owner, "team")

    send(role="lead")
    send(role="reviewer")
    sender(client, owner, "team")(role="lead")

    assert Invitation.objects.count() == 3


def test_an_edited_file_of_the_same_name_and_size_is_received(owner):
    send = sender(signed_in(owner), owner, "import")

    for number in (1, 1, 2):
        send(file=("traces.jsonl", jsonl([draft(1, id=f"d-{number}")])))

    assert Upload.objects.count() == 2


def test_going_back_to_merge_again_after_an_undo_merges(owner):
    twin, kept = (create_mode(owner, name, "", []) for name in ("Curt", "Rude"))
    client, page = signed_in(owner), url(owner, "mode", twin.number)
    merge = sender(client, owner, "merge-mode", on=page)
    merge(into=kept.number)
    sender(client, owner, "undo-change", on=url(owner, "modes"))()
    assert mode_named(owner, "Curt").is_active

    merge(into=kept.number)

    twin.refresh_from_db()
    assert not twin.is_active


def test_a_refused_form_acts_when_it_is_sent_again_unchanged(owner):
    taken = sets.create_set(owner, "drafts")
    send = sender(signed_in(owner), owner, "evals")
    send(name="drafts")
    taken.delete()

    send(name="drafts")

    assert CaseSet.objects.count() == 1


def test_a_form_that_met_an_outage_acts_when_it_is_sent_again(owner, monkeypatch):
    def fail(*args, **kwargs):
        raise OperationalError

    client = signed_in(owner)
    client.raise_request_exception = False
    send = sender(client, owner, "tokens")
    with monkeypatch.context() as outage:
        outage.setattr("firstfault.views.tokens.create_token", fail)
        assert send(name="CI").status_code == 503

    assert send(name="CI").context["secret"]


@pytest.mark.django_db(transaction=True)
def test_a_form_acts_on_a_retry_even_if_the_outage_outlasted_its_first_request(owner):
    def fail(execute, sql, params, many, context):
        is_claim = sql.startswith('INSERT INTO "core_submission"')
        if sql.startswith(("INSERT", "UPDATE", "DELETE")) and not is_claim:
            raise OperationalError
        return execute(sql, params, many, context)

    client = signed_in(owner)
    client.raise_request_exception = False
    send = sender(client, owner, "evals")
    with connection.execute_wrapper(fail):
        assert send(name="drafts").status_code == 503

    send(name="drafts")

    assert CaseSet.objects.get().name == "drafts"


def test_a_late_repeat_says_that_it_did_nothing_and_is_forgotten_in_time(owner):
    client = signed_in(owner)
    send = sender(client, owner, "evals")
    send(name="drafts")
    assert "already sent" not in client.get(send(name="drafts")["Location"]).text

    Submission.objects.update(finished_at=F("finished_at") - timedelta(seconds=10))
    submissions.forget_expired_submissions()
    assert "already sent" in client.get(send(name="drafts")["Location"]).text

    Submission.objects.update(expires_at=F("expires_at") - timedelta(hours=1))
    submissions.forget_expired_submissions()
    assert not Submission.objects.exists()


def test_a_repeat_does_not_act_if_the_first_request_died(owner, monkeypatch):
    client = signed_in(owner)
    send = sender(client, owner, "tokens")
    send(name="CI")
    Submission.objects.update(finished_at=None)
    monkeypatch.setattr(submissions, "PATIENCE_SECONDS", 0.1)

    page = client.get(send(name="CI")["Location"]).text

    assert "has not finished" in page
    assert 'value="CI"' in page
    assert Token.objects.count() == 1


def test_the_reading_screens_saves_are_not_recorded(owner):
    (trace,) = add_traces(owner, [draft(1)])
    note = {"trace": trace.pk, "revision": 0, "note": "Curt", "csrfmiddlewaretoken": "a" * 64}
    client = signed_in(owner)

    with tables_written() as tables:
        client.post(url(owner, "read"), note, headers={"Accept": "application/json"})

    assert "annotate_note" in tables
    assert "core_submission" not in tables


def test_typing_goes_back_as_text_and_only_into_the_form_that_sent_it():
    form = (
        '<details>\n<form method="post"><input type="hidden" name="trace" value="{}">\n'
        '<input name="name"><textarea name="why">old</textarea></form></details>'
    )
    sent = {"trace": ["2"], "name": ['"><b>'], "why": ["</textarea>"]}

    refilled = refill(form.format(1) + form.format(2), "/page", "/page", sent)

    assert refilled == form.format(1) + (
        '<details open="">\n<form method="post"><input type="hidden" name="trace" value="2">\n'
        '<input name="name" value="&quot;&gt;&lt;b&gt;">'
        '<textarea name="why">\n&lt;/textarea&gt;</textarea></form></details>'
    )


def test_words_for_something_that_is_gone_are_shown_once(owner):
    mode = create_mode(owner, "Curt", "", [])
    client = signed_in(owner)
    send = sender(client, owner, "mode", mode.number)
    discard_mode(owner, mode.number)

    back = send(name="Rude", definition="It <b>snaps</b> at people")["Location"]
    page = client.get(back).text

    assert page.count("may have been merged or discarded") == 1
    assert ">Rude<" in page
    assert "It &lt;b&gt;snaps&lt;/b&gt; at people" in page
    assert "What you typed" not in client.get(back).text


def test_a_note_that_met_another_tabs_is_shown_beside_it(owner):
    (trace,) = add_traces(owner, [draft(1)])
    client = signed_in(owner)
    send = sender(client, owner, "read", on=f"{url(owner, 'read')}?trace={trace.pk}")
    save_note(owner, trace, "From the other tab")

    page = client.get(send(note="From this tab")["Location"]).text

    assert "From the other tab" in page
    assert "From this tab" in page


def test_a_reason_is_kept_under_the_wording_it_answered_if_somebody_rewords_meanwhile(owner):
    add_traces(owner, [draft(1)])
    question = create_question(owner, "Is it kind?", name="kind")
    client = signed_in(owner)
    form = form_on(client, url(owner, "label", question.pk), "label")
    reword(owner, question, "Is it polite?")

    sent = form.values() | {"note": ["It snaps"], "verdict": ["fail"]}
    form.send(client, sent)

    label = question.labels.get()
    assert (label.reason, label.wording.text) == ("It snaps", "Is it kind?")
