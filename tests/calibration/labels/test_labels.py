import io

import pytest

from calibration.labels.counted import DISPUTED, STALE, counted_labels
from calibration.labels.importing import import_labels
from calibration.labels.labelling import labelling_queue, save_label
from calibration.labels.questions import create_question, question_named, reword
from calibration.labels.second_labels import agreement_on, ask_for_second_labels, settle
from calibration.measurements.runs import start_calibration
from calibration.measurements.trust import trust
from calibration.models import Answer, Pile
from core.errors import BadInput
from core.stats.rate import Rate
from tests.support.labelling import answers, label_from_file, measured, url
from tests.support.team import WEEKS_LABELS, add_traces, draft, signed_in
from traces.readers.reviews import read_labels
from traces.readers.rows import InputFile
from traces.samples import draw_sample
from traces.store.queries import traces_of
from transfer.exports.records import export


@pytest.fixture
def traces(lead):
    return add_traces(lead, map(draft, range(6)))


@pytest.fixture
def asked(lead, traces):
    return create_question(lead, "Is the price right?", name="amounts")


def send(member, question, trace, verdict, note="", revision=0, **more):
    fields = {"trace": trace.pk, "verdict": verdict, "note": note, "revision": revision} | more
    address = url(member, "label", question.pk)
    return signed_in(member).post(address, fields, headers={"Accept": "application/json"})


def waiting(member, question):
    return list(labelling_queue(member, question).waiting)


def test_a_sample_is_labelled_in_the_order_drawn(lead, asked):
    sample = draw_sample(lead, traces_of(lead), "traces", size=3, seed=4)
    client = signed_in(lead)
    page = client.get(url(lead, "new-question"), {"sample": sample.pk}).text
    assert "Label for this question" in page

    client.post(url(lead, "label-from", asked.pk), {"sample": sample.pk})

    asked.refresh_from_db()
    assert waiting(lead, asked) == [item.trace for item in sample.items.order_by("pk")]


def test_a_second_tab_is_told_and_both_texts_are_kept(lead, asked, traces):
    send(lead, asked, traces[0], "pass")
    send(lead, asked, traces[0], "fail", "From one tab", revision=1)

    late = send(lead, asked, traces[0], "unsure", "From the other", revision=1)

    assert (late.status_code, answers(asked)) == (409, {"d-0": "fail"})
    history = signed_in(lead).get(url(lead, "label-history", asked.pk, traces[0].pk)).text
    assert all(text in history for text in ("From one tab", "From the other", "Set aside"))


def test_rewording_queues_labels_again_unless_the_meaning_is_unchanged(lead, asked, traces):
    save_label(lead, asked, traces[3], Answer.FAIL)
    reword(lead, asked, "Is the price correct?", same_meaning=True)
    assert answers(asked) == {"d-3": "fail"}

    reword(lead, asked, "Is the price right for this customer?")
    assert counted_labels(asked).reasons == {"d-3": STALE}
    assert waiting(lead, asked)[0] == traces[3]

    send(lead, asked, traces[3], "fail", revision=1, wording=3)
    assert answers(asked) == {"d-3": "fail"}


def test_a_tab_that_still_shows_the_old_wording_gives_a_stale_label(lead, asked, traces):
    reword(lead, asked, "Is it polite?")

    send(lead, asked, traces[0], "pass", wording=1)

    assert counted_labels(asked).reasons == {"d-0": STALE}


def test_rewording_ends_trust_and_an_old_file_does_not_bring_it_back(lead, question):
    version = measured(lead, question).version
    assert trust(version).is_trusted
    signed_in(lead).post(url(lead, "reword", question.pk), {"text": "Is it polite?"})

    report = label_from_file(lead, WEEKS_LABELS)

    version.refresh_from_db()
    version.evaluator.question = question_named(lead, "amounts")
    assert trust(version).level == "outdated"
    assert "earlier wording" in report.warnings[0]
    with pytest.raises(BadInput, match="80 are labelled under an earlier wording"):
        start_calibration(lead, version, Pile.SEALED)


def test_a_hidden_part_is_not_on_the_labellers_screen(lead, asked):
    address = url(lead, "label", asked.pk)
    assert "Retrieved" in signed_in(lead).get(address).text

    reword(lead, asked, asked.wording.text, hidden=["context"])

    assert "Retrieved" not in signed_in(lead).get(address).text


def test_a_reviewer_labels_blind_and_only_what_was_asked(lead, reviewer, asked, traces):
    save_label(lead, asked, traces[2], Answer.FAIL, "The lead's own reason")
    client, address = signed_in(reviewer), url(lead, "label", asked.pk)
    assert client.get(address).status_code == 403

    assert ask_for_second_labels(lead, asked, reviewer.pk, 30) == 1

    assert address in client.get(url(lead, "home")).text
    assert waiting(reviewer, asked) == [traces[2]]
    assert "own reason" not in client.get(address).text
    assert send(reviewer, asked, traces[0], "pass").status_code == 403
    assert client.get(url(lead, "settle-labels", asked.pk)).status_code == 403


def test_a_difference_counts_for_nothing_until_it_is_settled(lead, reviewer, asked, traces):
    label_from_file(lead, [{"trace_id": f"d-{n}", "verdict": "fail"} for n in range(3)])
    ask_for_second_labels(lead, asked, reviewer.pk, 3)
    for trace, verdict in zip(traces, ["pass", "fail", "fail"], strict=False):
        send(reviewer, asked, trace, verdict, f"Second look at {trace.external_id}")
    assert counted_labels(asked).reasons == {"d-0": DISPUTED}
    client, address = signed_in(lead), url(lead, "settle-labels", asked.pk)
    assert "Second look at d-0" in client.get(address).text

    page = client.post(
        address, {"trace": traces[0].pk, "revision": 0, "verdict": "pass"}, follow=True
    )

    assert answers(asked)["d-0"] == "pass"
    assert agreement_on(lead, asked).agreed == Rate(2, 3)
    assert "2 of 3 traces" in page.text


def test_a_lead_can_correct_an_imported_label(lead, asked, traces):
    label_from_file(lead, [{"trace_id": "d-0", "verdict": "fail"}])

    save_label(lead, asked, traces[0], Answer.PASS)

    assert answers(asked) == {"d-0": "pass"}
    assert agreement_on(lead, asked).agreed.total == 0


def test_rulings_and_stale_labels_survive_an_export(lead, owner, outsider, asked, traces):
    save_label(lead, asked, traces[5], Answer.PASS)
    reword(lead, asked, "Is it polite?")
    save_label(owner, asked, traces[0], Answer.PASS)
    settle(lead, asked, traces[0], Answer.FAIL, "", based_on=0)
    add_traces(outsider, map(draft, range(6)))

    file = InputFile("labels.jsonl", io.BytesIO(b"".join(export(lead, "labels"))))
    import_labels(outsider, read_labels(file))

    copy = question_named(outsider, "amounts")
    assert (answers(copy), copy.wording.text) == ({"d-0": "fail"}, "Is it polite?")


def test_labels_that_answer_another_question_are_refused(lead, asked, traces):
    row = {"trace_id": "d-1", "verdict": "fail", "question_text": "Is the tone friendly?"}

    with pytest.raises(BadInput, match="Is the tone friendly") as refusal:
        label_from_file(lead, [row], asked.name)

    assert asked.wording.text in str(refusal.value)
    row["question_text"] = asked.wording.text
    assert label_from_file(lead, [row], asked.name).added == 1
