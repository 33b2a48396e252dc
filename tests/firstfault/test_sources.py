import json
from datetime import timedelta

import psycopg
import pytest
from django.utils import timezone

from core.jobs import periodic
from core.jobs.control import cancel_job
from core.models import AuditEntry, Job, Member, Role, Step
from firstfault.importing.sources import fetch_due_sources, save_source, tidy_sources
from firstfault.models import Source
from tests.services import wait_until
from tests.team import draft, finish, join, signed_in
from traces.importers.rows import PostgresOptions
from traces.models import Import
from traces.store import traces_of

PASSWORD = "not-for-pages"
NEW = "/p/drafts/import/sources"


class Product:
    def __init__(self, url):
        self.plain_url = url
        # A key's password, which a server that asks for no key never looks at.
        self.url = f"{url}?sslpassword={PASSWORD}"
        self.run(
            "CREATE TABLE snapshots (snapshot_id text, question text, answer_text text, "
            "retrieved jsonb, citations jsonb, created_at timestamptz)"
        )

    def run(self, statement, *values):
        with psycopg.connect(self.plain_url, autocommit=True) as connection:
            connection.execute(statement, values or None)

    def add(self, name, hours_ago):
        at = timezone.now() - timedelta(hours=hours_ago)
        passages = json.dumps([{"passage_id": ref, "text": ref} for ref in "ab"])
        self.run("INSERT INTO snapshots VALUES (%s, 'Q', 'A', %s, '[]', %s)", name, passages, at)


@pytest.fixture
def product(postgres_url):
    product = Product(postgres_url)
    product.add("old", hours_ago=48)
    product.add("recent", hours_ago=5)
    return product


def connect(owner, url, **fields):
    form = {"url": url, "snapshots_table": "snapshots", "prompt_passages": 5} | fields
    assert signed_in(owner).post(NEW, form).status_code == 302
    return Job.objects.latest("pk")


def addresses(data_folder):
    return list((data_folder / "secrets").glob("postgres-*"))


def test_a_fetch_reads_only_recent_rows_and_catches_one_that_committed_late(cli, owner, product):
    def fetch(*flags):
        result = cli("sources", "fetch", "prod", "--json", *flags)
        return result["added"], result["unchanged"]

    product.add("misdated", hours_ago=-9000)
    cli("sources", "add", "prod", "-", stdin=product.url + "\n")
    assert fetch() == (3, 0)

    product.add("late", hours_ago=5.5)
    product.add("new", hours_ago=1)
    assert fetch() == (2, 2)  # of the three before, "old" was not read again
    assert fetch("--everything") == (0, 5)


def test_a_source_with_no_rows_is_no_failure(cli, owner, product):
    product.run("DELETE FROM snapshots")
    cli("sources", "add", "prod", product.url)

    assert "no rows yet" in cli("sources", "fetch", "prod").stdout


def test_a_due_source_is_fetched_once_however_many_workers_look(owner, product):
    save_source(owner, "prod", product.url, PostgresOptions(), "hour")

    for _ in range(2):
        Source.objects.update(asked_at=timezone.now() - timedelta(minutes=61))
        fetch_due_sources()
        fetch_due_sources()
        finish(Job.objects.get())  # and the one before it has been cleared away
        fetch_due_sources()

    assert not Job.objects.get().is_running
    assert traces_of(owner).count() == 2
    assert Import.objects.count() == 1


def test_a_running_server_fetches_a_scheduled_source(installation, product):
    run = installation.run
    run("import", installation.write("first.jsonl", [draft(1)]))
    run("sources", "add", "prod", product.url, "--every", "day")
    installation.serve()

    last = wait_until(lambda: run("sources", "list", "--json")["sources"][0]["last_fetch"], "it")

    assert last.startswith("2 traces added")


def test_a_schedule_rests_once_whoever_set_it_is_no_owner(owner, product):
    second = join(owner, Role.OWNER, "Second")
    save_source(second, "prod", product.url, PostgresOptions(), "hour")
    Source.objects.update(asked_at=timezone.now() - timedelta(days=1))
    Member.objects.filter(pk=second.pk).update(role=Role.LEAD)

    fetch_due_sources()

    assert not Job.objects.exists()
    assert "no longer an owner" in signed_in(owner).get("/p/drafts/import").text


@pytest.mark.parametrize("table", ["snapshots", "missing"])
def test_the_address_is_in_no_page_row_or_log(owner, product, caplog, table):
    job = finish(connect(owner, product.url, name="prod", snapshots_table=table))

    client = signed_in(owner)
    pages = [client.get(url, follow=True).text for url in (job.get_absolute_url(), NEW[:-8])]
    pages.append(client.post(NEW, {"url": product.url, "every": "hour"}).text)
    rows = [list(model.objects.values()) for model in (Job, Step, Source, Import, AuditEntry)]
    seen = f"{pages}{rows}{caplog.text}"
    assert ("2 traces added" if table == "snapshots" else "prod has no table") in pages[1]
    assert PASSWORD not in seen
    assert product.plain_url.rpartition("/")[2] not in seen


@pytest.mark.parametrize("ending", ["done", "failed", "cancelled", "removed"])
def test_no_address_lingers(owner, product, data_folder, ending):
    table = "missing" if ending == "failed" else "snapshots"
    job = connect(owner, product.url, snapshots_table=table, name="prod" * (ending == "removed"))
    tidy_sources()
    assert addresses(data_folder)

    if ending == "cancelled":
        cancel_job(owner, job.pk)
        tidy_sources()
    elif ending == "removed":
        signed_in(owner).post(f"{NEW}/{Source.objects.get().pk}/remove")
    else:
        assert finish(job).state == ending

    assert not addresses(data_folder)


def test_sources_are_for_owners(owner, lead, product):
    source = save_source(owner, "prod", product.url, PostgresOptions())
    client = signed_in(lead)

    paths = [NEW, *(f"{NEW}/{source.pk}/{act}" for act in ("fetch", "schedule", "remove"))]
    assert {client.post(path, {"url": product.url}).status_code for path in paths} == {403}
    assert "PostgreSQL" not in client.get("/p/drafts/import").text


def test_the_command_takes_a_table_a_query_and_the_passages_in_the_prompt(cli, owner, product):
    product.run("ALTER TABLE snapshots RENAME TO answers")
    cli("import", product.url, "--snapshots-table", "answers", "--prompt-passages", 1)
    assert traces_of(owner).first().record.context[1]["in_prompt"] is False

    query = "--query", "SELECT question AS asked FROM answers LIMIT 1", "--map", "input=asked"
    result = cli("import", product.url, *query, "--dry-run")
    assert "<- asked" in result.stdout
    assert PASSWORD not in result.output


def test_a_periodic_function_waits_its_turn_and_survives_a_failing_one(monkeypatch):
    monkeypatch.setattr(periodic, "_intervals", {})
    calls = []
    periodic.every(timedelta(0), lambda: 1 / 0)
    periodic.every(timedelta(0), lambda: calls.append("often"))
    periodic.every(timedelta(hours=1), lambda: calls.append("hourly"))

    periodic.call_due()
    periodic.call_due()

    assert calls == ["often", "hourly", "often"]
