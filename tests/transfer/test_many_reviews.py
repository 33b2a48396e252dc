"""Notes, labels and verdicts in bulk: few statements, and safe beside other people's work."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotate.importing import NoteImport
from annotate.models import Note
from calibration.judges.versions import add_imported_verdicts
from calibration.labels.importing import LabelImport, import_labels
from calibration.labels.questions import create_question
from calibration.models import Label, Split
from calibration.piles.membership import pile_counts
from core.errors import Conflict
from maintenance.unfinished import finish_what_is_owed
from taxonomy.changes import changes_of, undo
from taxonomy.files.sorted_notes import import_sorted_notes
from taxonomy.modes import placements_in
from tests.support.team import add_traces, draft, file_of
from traces.readers.reviews import read_labels, read_notes, read_verdicts
from transfer.imports.undo import imports_of, undo_import


def notes(numbers, text="Wrong price"):
    rows = [{"trace_id": f"d-{n}", "note": text, "mode": "Prices", "quote": "9 €"} for n in numbers]
    return read_notes(file_of(rows))


def answers(numbers, verdict="fail"):
    return file_of({"trace_id": f"d-{n}", "verdict": verdict, "author": f"A{n}"} for n in numbers)


def queries_of(work):
    with CaptureQueriesContext(connection) as queries:
        work()
    return len(queries)


def test_more_rows_take_no_more_queries(lead):
    add_traces(lead, map(draft, range(50)))
    question = create_question(lead, "Right?", name="right")

    def import_and_correct(numbers):
        for text, verdict in (("Wrong price", "fail"), ("Old price", "pass")):
            import_sorted_notes(lead, notes(numbers, text))
            import_labels(lead, read_labels(answers(numbers, verdict)), "right")
        add_imported_verdicts(lead, question, "j", "v", read_verdicts(answers(numbers)))

    import_and_correct([0])  # which creates the mode and the judge
    few = queries_of(lambda: import_and_correct(range(1, 4)))
    many = queries_of(lambda: import_and_correct(range(4, 50)))

    assert many == few
    assert set(Note.objects.values_list("text", "revision", "pin__quote")) == {
        ("Old price", 2, "9 €")
    }
    assert list(Label.objects.values_list("verdict", "revision")) == [("pass", 2)] * 50


def test_the_sorting_of_imported_notes_can_be_undone(lead):
    add_traces(lead, map(draft, range(3)))
    import_sorted_notes(lead, notes(range(3)))
    assert placements_in(lead).count() == 3

    undo(lead, changes_of(lead).get().pk)

    assert not placements_in(lead).exists()


def test_nothing_is_stored_on_traces_that_went_while_the_file_was_read(lead):
    add_traces(lead, [draft(0)])
    add_traces(lead, [draft(1)])
    ready = [NoteImport(lead, notes([0, 1])), LabelImport(lead, read_labels(answers([0, 1])), "q")]
    undo_import(lead, imports_of(lead)[0].pk)

    for reviews in ready:
        with pytest.raises(Conflict, match="removed or renamed"):
            reviews.store()

    assert (Note.objects.count(), Label.objects.count()) == (0, 0)


def test_labels_that_an_interruption_left_without_piles_get_them_at_the_next_start(lead, question):
    add_traces(lead, map(draft, range(120, 125)))
    LabelImport(lead, list(read_labels(answers(range(120, 125)))), question.name).store()

    finish_what_is_owed()

    assert pile_counts(question).sizes["waiting"] == 0
    assert not Split.objects.get().owes_piles


def test_labels_that_an_interruption_left_without_piles_get_them_from_a_second_run(lead, question):
    add_traces(lead, map(draft, range(120, 125)))
    rows = list(read_labels(answers(range(120, 125))))
    LabelImport(lead, rows, question.name).store()
    assert pile_counts(question).sizes["waiting"] == 5

    report = import_labels(lead, rows, question.name)

    assert (report.unchanged, pile_counts(question).sizes["waiting"]) == (5, 0)
