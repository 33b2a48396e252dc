"""Where a page cannot do something yet, it gives the real reason and a way on."""

import re
from pathlib import Path

from annotate.notes import save_note
from calibration.labels.labelling import save_label
from calibration.labels.questions import create_question, reword
from calibration.models import Route
from taxonomy.modes import create_mode
from tests.firstfault.test_stopped_work import words_on
from tests.support.judging import judge_of
from tests.support.labelling import url
from tests.support.team import add_traces, draft, signed_in
from traces.store.queries import traces_of

ROOT = Path(__file__).resolve().parents[2]


def test_piles_emptied_by_a_rewording_are_not_offered(lead, question, provider):
    judge = judge_of(lead, question)
    reword(lead, question, "Is it rude?")
    advice = "The question has been reworded. Label its traces again, or restore the wording."

    page = signed_in(lead).get(url(lead, "judge", judge.pk)).text
    refusal = signed_in(lead).post(url(lead, "run-judge", judge.pk), {"pile": "sealed"}).text

    assert advice in page
    assert len(re.findall(r'value="(?:build|sealed)"\s+disabled', page)) == 2
    assert "Judges / Is it rude? / judge@1" in words_on(lead, "judge", judge.pk)
    assert advice in refusal
    assert "piles split" not in refusal


def test_suggested_groups_says_what_settings_lack(owner, lead, provider, monkeypatch):
    monkeypatch.delenv("FIRSTFAULT_MODEL", raising=False)
    add_traces(lead, [draft(1)])
    save_note(lead, traces_of(lead).get(), "The price is wrong.")

    assert "one press, choose a default model in Settings" in words_on(owner, "groups")
    assert "ask this installation's owner to choose a default model" in words_on(lead, "groups")


def test_the_grid_says_which_marks_it_counts(lead):
    add_traces(lead, [draft(1)])
    trace = traces_of(lead).get()
    save_note(lead, trace, "The price is wrong.")
    question = create_question(lead, "Is it wrong?", mode=create_mode(lead, "Wrong price"))
    save_label(lead, question, trace, "pass", "", based_on=0, route=Route.ALL)

    unfolded = words_on(lead, "grid").split("How this is worked out")[0]

    assert "No failure mode is confirmed yet, in the 1 trace counted here." in unfolded
    assert "Only marks that a person confirmed count here" in unfolded


def test_pages_call_the_manuals_pages_by_their_titles():
    titles = {page.read_text().partition("\n")[0][2:] for page in ROOT.glob("docs/**/*.md")}
    templates = " ".join(each.read_text() for each in ROOT.glob("templates/**/*.html"))

    named = re.findall(r"“([^”]+)” in the manual", " ".join(templates.split()))

    assert named
    assert set(named) <= titles
