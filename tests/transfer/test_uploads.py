import io
import re
from datetime import timedelta
from pathlib import Path

import openpyxl
import pytest
from django.utils import timezone

from annotate.notes import notes_of
from calibration.labels.questions import create_question, question_named
from core.jobs.control import cancel_job
from core.models import Job, Role
from taxonomy.modes import modes_of
from tests.support.sheets import label_sheet, ticket_sheet
from tests.support.team import add_traces, draft, join, jsonl, signed_in
from tests.support.upload_page import Visit
from traces.store.queries import traces_of
from transfer.imports.uploads import tidy_uploads
from transfer.models import Upload

TICKETS = jsonl(
    {"nr": n, "ticket": {"body": f"Help {n}", "tier": "pro"}, "turns": ["Hi", f"Answer {n}"]}
    for n in range(2)
)
MAPPED = {"role:ticket.body": "input", "role:turns.-1": "output", "role:nr": "id"}


def kept_files(data_folder):
    return list((data_folder / "uploads").rglob("*"))


def test_the_preview_shows_traces_and_stores_nothing_until_asked(lead, data_folder):
    visit = Visit(lead, {"a.jsonl": jsonl(map(draft, range(5))), "b.jsonl": jsonl([draft(9)])})

    assert re.findall('data-trace-id="(.*?)"', visit.html) == ["d-0", "d-1", "d-2"]
    assert not any(map(visit.shows, ["confirm", "notes", "question", "skip_bad"]))
    assert "6 traces found" in visit.text
    assert not traces_of(lead).exists()

    assert "6 traces added" in visit.imports().text
    assert not kept_files(data_folder)


def test_a_nested_mapping_is_previewed_and_remembered_for_the_next_such_file(lead, outsider):
    visit = Visit(lead, {"week1.jsonl": TICKETS})
    assert "--map" not in visit.text

    assert "Answer 1" in visit.choose(MAPPED).text
    visit.accepts_all().imports()
    assert [(t.external_id, t.record.input) for t in traces_of(lead)][1] == ("1", "Help 1")

    again = Visit(lead, {"week2.jsonl": TICKETS.replace("Help", "Hilfe")})
    assert "As chosen last time" in again.text
    assert "2 revised" in again.imports().text
    assert "As chosen last time" not in Visit(lead, {"other.jsonl": jsonl([draft(1)])}).text


def test_files_of_different_shapes_each_get_their_own_mapping(lead):
    visit = Visit(lead, {"tickets.jsonl": TICKETS, "drafts.jsonl": jsonl([draft(7)])})

    assert "3 traces added" in visit.choose(MAPPED).accepts_all().imports().text
    assert [t.record.answer[:8] for t in traces_of(lead)] == ["Answer 0", "Answer 1", "Add-on 7"]


def test_a_field_can_be_withheld_or_left_empty(lead):
    visit = Visit(lead, {"t.csv": "id,question,answer,Plan,reason\n1,Hi,Hello,pro,billing\n"})
    visit.choose({"role:Plan": "withheld", "role:answer": "metadata"})
    visit.imports()

    record = traces_of(lead).get().record
    assert record.output is None
    assert record.metadata == {"answer": "Hello"}
    assert record.withheld == {"Plan": "pro", "reason": "billing"}


def test_a_choice_that_leaves_nothing_to_read_can_be_corrected(lead):
    visit = Visit(lead, {"t.csv": "question,answer\nHi,Hello\nPrice?,9 EUR\n"})

    assert "2 traces found" not in visit.choose({"set:header-row": "9"}).text
    assert "2 traces added" in visit.choose({"set:header-row": "1"}).imports().text


def test_a_sheet_with_its_own_names_opens_on_a_question_with_its_answer_filled_in(lead):
    visit = Visit(lead, {"t.csv": ticket_sheet()})

    assert visit.asks == ("map:input", "Customer wrote")
    assert "Which column is the question?" in visit.text
    assert "With the likeliest answers: 100 traces" in visit.text
    assert "Drafts for review" in visit.text  # the title, which is passed over
    assert 'role="alert"' not in visit.html
    assert not visit.shows("start")

    assert "100 traces added" in visit.accepts_all().imports().text
    assert traces_of(lead).filter(external_id="HD-1099").exists()


def test_a_guess_that_nobody_touched_does_not_become_an_answer(lead):
    visit = Visit(lead, {"t.csv": ticket_sheet(12)}).choose({"role:Queue": "withheld"})

    assert visit.asks == ("map:input", "Customer wrote")


def test_rows_can_be_joined_into_traces_by_a_column(lead):
    rows = [f"{n // 2},Question {n}?,Answer {n}." for n in range(6)]
    visit = Visit(lead, {"t.csv": "\n".join(["visit,question,answer", *rows])})
    assert "6 traces found" in visit.text

    assert "3 traces added" in visit.choose({"set:group-by": "visit"}).imports().text


def test_a_doubt_met_far_into_a_file_is_asked_on_the_page(lead, monkeypatch):
    monkeypatch.setattr("transfer.imports.previews.COUNTED_ROWS", 10)
    records = [draft(n) for n in range(3000)] + [draft(1, input="Another question")]
    visit = Visit(lead, {"t.jsonl": jsonl(records)})
    assert "At least 10 traces" in visit.text

    assert visit.imports().asks[0] == "map:id"
    assert 'role="alert"' not in visit.html
    assert "3,001 traces added" in visit.accepts_all().imports().text


def test_a_doubt_about_traces_already_here_is_asked_on_the_page(lead):
    def chats(letters):
        return jsonl({"input": f"Question {letter}", "output": "Yes"} for letter in letters)

    Visit(lead, {"monday.jsonl": chats("aabc")}).imports()
    visit = Visit(lead, {"tuesday.jsonl": chats("adab")}).imports()

    assert visit.asks[0] == "identical-rows"
    assert "4 traces added" in visit.answers("new").imports().text


def test_the_preview_does_not_promise_to_import_what_is_already_here(lead):
    first = Visit(lead, {"t.jsonl": jsonl(map(draft, range(3)))})
    assert "already has" not in first.text
    first.imports()

    again = Visit(lead, {"t.jsonl": jsonl(map(draft, range(4)))})
    assert "4 traces found" in again.text
    assert "The project already has 3 of these traces" in again.text
    assert "1 trace added, 3 already here" in again.imports().text


def test_an_import_that_adds_nothing_is_not_shown_as_a_success(lead):
    file = {"t.jsonl": jsonl([draft(1)])}
    assert 'class="notice success"' in Visit(lead, file).imports().html

    again = Visit(lead, file).imports()
    assert "0 traces added, 1 already here" in again.text
    assert 'class="notice success"' not in again.html


@pytest.mark.parametrize(
    "sent",
    [
        {"confirm": "header-row", "answer": "two"},
        {"confirm": "no-such-setting", "answer": "1"},
        {"confirm": "map", "answer": "x"},
        {"set:dates": "ymd", "was:set:dates": ""},
    ],
)
def test_an_answer_that_was_never_offered_is_refused(lead, sent):
    visit = Visit(lead, {"t.jsonl": jsonl([draft(1)])})

    assert visit.client.post(visit.url, visit.controls.values | sent).status_code == 400
    assert "1 trace added" in visit.imports().text


def test_true_and_false_labels_are_recognised_by_the_traces_that_they_name(lead):
    Visit(lead, {"t.csv": ticket_sheet(12)}).accepts_all().imports()
    question = create_question(lead, "Does the link exist?", name="links")
    visit = Visit(lead, {"l.csv": label_sheet(12)}).accepts_all()

    assert "TRUE → fail" in visit.choose({"set:true-means": "fail"}).text
    assert "9 pass, 3 fail" in visit.text
    assert "12 labels added" in visit.imports(question="links").text
    assert question.labels.filter(verdict="fail").count() == 3


def test_notes_on_other_content_come_in_once_their_digest_is_set_aside(lead):
    add_traces(lead, [draft(1)])
    visit = Visit(lead, {"n.csv": f"trace_id,note,trace_digest\nd-1,Wrong price,{'0' * 64}\n"})
    assert "trace_digest set to “Not used”" in visit.imports().text

    assert "1 note added" in visit.choose({"role:trace_digest": "unused"}).imports().text


def test_a_grid_of_modes_brings_its_notes_and_labels_with_the_traces(lead):
    grid = (Path(__file__).parents[1] / "faults" / "tables" / "mode_grid.csv").read_bytes()
    visit = Visit(lead, {"grid.csv": grid}).accepts_all().choose(notes="on").accepts_all()

    assert re.search(r"2 traces added.* notes? added.* 4 labels added", visit.imports().text)


def test_a_judges_verdicts_come_in_on_the_same_page(lead):
    add_traces(lead, [draft(1)])
    create_question(lead, "Is the price right?", name="prices")
    visit = Visit(lead, {"v.csv": "trace_id,verdict,critique\nd-1,FAIL,Wrong plan\n"})

    assert "Wrong plan" in visit.choose(contents="verdicts").text
    assert "1 verdict added. They are old@1" in visit.imports(question="prices", judge="old").text


def test_the_page_asks_for_the_encoding_and_then_the_order_of_dates(lead):
    table = "id;question;answer;date\n1;Größe?;9 €;04/05/2026\n".encode("cp1252")
    visit = Visit(lead, {"t.csv": table})
    assert visit.asks == ("encoding", "cp1252")
    assert "Größe?" in visit.text

    assert visit.answers().asks[0] == "dates"
    visit.answers("dmy").imports()

    record = traces_of(lead).get().record
    assert (record.input, record.output, record.created_at.month) == ("Größe?", "9 €", 5)


def test_the_page_asks_for_the_sheet(lead):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for title in ("May", "June"):
        sheet = book.create_sheet(title)
        sheet.append(["question", "answer"])
        sheet.append([f"Asked in {title}", "Yes"])
    book.save(saved)
    visit = Visit(lead, {"t.xlsx": saved.getvalue()})

    assert visit.asks == ("sheet", "May")
    visit.answers("June").imports()
    assert traces_of(lead).get().record.input == "Asked in June"


def test_a_refused_import_leads_back_to_the_preview_and_offers_to_skip(lead, monkeypatch):
    monkeypatch.setattr("transfer.imports.previews.COUNTED_ROWS", 10)
    visit = Visit(lead, {"t.jsonl": jsonl(map(draft, range(60))) + "{broken\n"})
    assert not visit.shows("skip_bad")

    assert "t.jsonl, line 61" in visit.imports().text
    assert visit.page.request["PATH_INFO"] == visit.url
    assert "--skip-bad" not in visit.text
    assert not traces_of(lead).exists()

    assert "60 traces added, 1 skipped" in visit.imports(skip_bad="on").text
    assert "line 61" in visit.text


def test_notes_and_verdicts_in_a_file_of_traces_are_offered(lead):
    noted = draft(1, human_verdict="FAIL", open_code_note="Wrong price", failure_code="FM-3")
    visit = Visit(lead, {"t.jsonl": jsonl([noted])})
    visit.imports(notes="on", modes="on", question="(new)", new_question="prices", author="Support")

    assert [(note.text, note.author.name) for note in notes_of(lead)] == [
        ("Wrong price", "Support")
    ]
    assert [mode.code for mode in modes_of(lead)] == ["FM-3"]
    assert question_named(lead, "prices").labels.get().verdict == "fail"


def test_notes_are_recognised_and_take_the_same_options(lead):
    add_traces(lead, [draft(1)])
    visit = Visit(lead, {"n.csv": "Vorgang;Notiz\nd-1;Größe falsch\n".encode("cp1252")})
    visit.answers("cp1252").choose(contents="notes")

    assert "Größe falsch" in visit.choose({"role:Vorgang": "trace_id", "role:Notiz": "note"}).text
    visit.accepts_all()
    assert "1 note added" in visit.imports().text
    usual = Visit(lead, {"n.csv": "trace_id,note\nd-1,Größe\n".encode("cp1252")})
    assert "Import notes" in usual.answers("cp1252").text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no records"),
        (b"%PDF-1.7", "is a PDF"),
        (b"\x1f\x8b\x08\x00", "cut off or damaged"),
        (b"PK\x03\x04", "not an Excel workbook"),
        (b'{"input": ', "line 1"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_before_and_after_trying(lead, content, message):
    visit = Visit(lead, {"wrong.bin": content})

    assert message in visit.text
    assert message in visit.imports().text


def test_labels_are_recognised_and_the_page_asks_for_their_question(lead):
    add_traces(lead, [draft(1)])
    visit = Visit(lead, {"l.csv": "trace_id,verdict\nd-1,Fail\nd-404,Pass\n"})
    assert "Import labels" in visit.text

    assert "no trace &quot;d-404&quot;" in visit.imports().text
    assert "which question they answer" in visit.imports(skip_bad="on").text
    assert "1 label added, 1 skipped" in visit.imports(new_question="prices").text


@pytest.mark.parametrize("ending", ["cancelled page", "cancelled job", "crashed", "abandoned"])
def test_no_file_lingers(lead, data_folder, monkeypatch, ending):
    visit = Visit(lead, {"t.jsonl": jsonl([draft(1)])})
    tidy_uploads()
    assert kept_files(data_folder)

    if ending == "cancelled page":
        visit.client.post(f"{visit.url}/cancel")
    elif ending == "cancelled job":
        cancel_job(lead, visit.start().pk)
    elif ending == "crashed":
        monkeypatch.setattr("transfer.imports.uploads.import_files", lambda *_, **__: 1 / 0)
        visit.imports()
    else:
        Upload.objects.update(seen_at=timezone.now() - timedelta(minutes=61))
    tidy_uploads()

    assert not kept_files(data_folder)
    assert visit.client.get(visit.url).status_code == 404


def test_a_second_click_starts_no_second_import(lead):
    visit = Visit(lead, {"t.jsonl": jsonl([draft(1)])})
    visit.start()
    visit.client.post(visit.url, {"contents": "traces", "start": ""})

    assert Job.objects.count() == 1


def test_an_upload_is_its_uploaders_alone(owner, lead, reviewer):
    visit = Visit(lead, {"t.jsonl": jsonl([draft(1)])})

    assert signed_in(reviewer).get(visit.url).status_code == 403
    assert signed_in(join(owner, Role.LEAD, "Other")).get(visit.url).status_code == 404


def test_a_files_text_stays_text_in_the_preview(lead):
    visit = Visit(lead, {"<i>.jsonl": jsonl([draft(1) | {"<img src=x>": "<script>"}])})

    assert not any(tag in visit.html for tag in ("<img src=x>", "<script>", "<i>"))
