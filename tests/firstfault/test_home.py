import re
from datetime import timedelta

from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from annotate.models import Note
from calibration.models import Pile
from core.alerts import mark_seen, new_alerts, raise_alert
from evals.cases.importing import import_cases
from evals.cases.publishing import publish
from evals.cases.sets import create_set
from production.models import Monitor, Scoring
from taxonomy.files.sorted_notes import import_sorted_notes
from tests.evals.case_sets import answer_with, case, ran
from tests.support.judging import measure
from tests.support.labelling import measured, sealed
from tests.support.monitoring import watch_citations
from tests.support.team import file_of, signed_in
from traces.readers.reviews import read_notes


def home(member):
    return signed_in(member).get("/p/drafts/").text


def offered(member):
    """The words on the button, whose page must open."""
    url, action = re.search(r'class="button primary" href="(.*?)">(.*?)<', home(member)).groups()
    assert signed_in(member).get(url).status_code == 200
    return action


def read_one(lead):
    import_sorted_notes(lead, read_notes(file_of([{"trace_id": "d-0", "outcome": "fine"}])))
    Note.objects.update(author=lead.author)


def test_the_home_page_leads_from_a_judge_through_evals_to_the_refresh(lead, question):
    assert offered(lead) == "Read"
    read_one(lead)
    assert offered(lead) == "Add a judge"
    measured(lead, question, wrong_on=sealed(question, "fail"))
    assert offered(lead) == "See how it did"
    measured(lead, question)
    assert offered(lead) == "Start a case set"

    case_set = create_set(lead, "drafts")
    assert offered(lead) == "Add cases"
    import_cases(lead, case_set, file_of(map(case, range(10))), {})
    assert offered(lead) == "Publish it"
    publish(lead, case_set)
    assert offered(lead) == "Add a variant"
    answer_with(lead, case_set, failing=[1, 2, 3])
    assert offered(lead) == "Run it"
    ran(lead, case_set)
    assert "7 of 10" in home(lead)

    assert offered(lead) == "Add a monitor"
    monitor = watch_citations(lead, question)
    assert offered(lead) == "Measure it"
    assert "Watches every new trace" in home(lead)
    measure(lead, monitor.version, Pile.SEALED)
    assert offered(lead) == "See production"

    raise_alert(lead.project, "drop", "Worse than before", "", "/")
    assert offered(lead) == "See the alert"
    mark_seen(lead, new_alerts(lead).get().pk)
    Monitor.objects.update(started_at=F("started_at") - timedelta(days=31))
    assert offered(lead) == "Read again"


def test_the_home_page_adds_up_no_monitors_verdicts(lead, question):
    read_one(lead)
    measured(lead, question)
    watch_citations(lead, question)

    with CaptureQueriesContext(connection) as queries:
        assert "citations@1" in home(lead)
    assert not any(Scoring._meta.db_table in query["sql"] for query in queries)


def test_a_monitor_on_the_home_page_says_how_far_it_is_trusted(lead, question):
    read_one(lead)
    measured(lead, question)
    watch_citations(lead, question)

    [tag] = re.findall(r'class="tag trust[^>]*>([^<]*)', home(lead).partition("6 · ")[2])

    assert tag == "Not measured"


def test_a_reviewer_sees_no_counts_or_verdicts(lead, reviewer, question):
    watch_citations(lead, question)

    assert offered(reviewer) == "Read"
    assert "citations" not in home(reviewer)
