import json
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError
from django.db.models import F

from tests.support.labelling import url
from tests.support.programs import Program
from tests.support.team import draft, signed_in
from traces.models import Receipt
from traces.store.queries import traces_of
from traces.store.receipts import KEPT, forget_old_receipts

NAMELESS = {"input": "Hello", "output": "Hi"}


def post(program, body, key, status=200):
    return program.post("traces", body, status, **{"Idempotency-Key": key})


def test_a_retry_stores_nothing_and_gets_the_first_answer(program, owner):
    first = post(program, [NAMELESS, NAMELESS, draft(1)], "one")
    post(program, [NAMELESS, draft(1, sent="Ten.")], "two")

    assert post(program, [NAMELESS, NAMELESS, draft(1)], "one") == first
    assert (first["added"], traces_of(owner).count()) == (3, 4)
    assert traces_of(owner).get(external_id="d-1").record.sent == "Ten."


def test_a_retry_may_spell_its_json_otherwise(program):
    first = post(program, NAMELESS, "one")

    assert post(program, b'{ "output": "Hi",\n "input": "Hello" }', "one") == first


def test_the_same_key_with_another_body_is_refused(program, owner):
    post(program, NAMELESS, "one")

    assert "already used with another body" in post(program, draft(1), "one", 422)["error"]
    assert traces_of(owner).count() == 1


@pytest.mark.parametrize("key", ["", "k" * 256])
def test_an_empty_or_endless_key_is_refused(program, owner, key):
    assert "1 to 255 characters" in post(program, NAMELESS, key, 422)["error"]
    assert not traces_of(owner)


def test_a_request_that_failed_leaves_its_key_unused(program, monkeypatch):
    def fail(words):
        raise OperationalError("database or disk is full")

    post(program, {"id": "empty"}, "one", 422)
    with monkeypatch.context() as patched:
        patched.setattr("traces.search.indexing.add_to_index", fail)
        post(program, NAMELESS, "one", 503)

    assert post(program, NAMELESS, "one")["added"] == 1


def test_a_key_belongs_to_its_project_whichever_token_sends_it(program, owner, outsider):
    for sender in (program, Program(owner), Program(outsider)):
        post(sender, NAMELESS, "one")

    assert [traces_of(member).count() for member in (owner, outsider)] == [1, 1]


def test_keys_expire(program, owner):
    for key in ("used again", "left alone"):
        post(program, NAMELESS, key)
    Receipt.objects.update(created_at=F("created_at") - KEPT)

    post(program, draft(1), "used again")
    forget_old_receipts()

    assert (traces_of(owner).count(), Receipt.objects.count()) == (3, 1)


def test_the_header_is_in_the_openapi_document(program):
    paths = program.client.get("/api/v1/openapi.json").json()["paths"]

    parameters = paths["/api/v1/projects/{slug}/traces"]["post"]["parameters"]
    assert {each["name"]: each["in"] for each in parameters} == {
        "slug": "path",
        "Idempotency-Key": "header",
    }


def test_requests_at_once_are_each_stored_once_and_a_new_process_knows_their_keys(installation):
    token = installation.run("token", "create").strip()

    def send(key):
        url = f"{installation.url}/api/v1/projects/default/traces"
        headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": key}
        request = urllib.request.Request(url, json.dumps([NAMELESS] * 50).encode(), headers)
        with urllib.request.urlopen(request, timeout=60) as response:
            return response.read()

    installation.serve()
    with ThreadPoolExecutor(8) as pool:
        received = list(pool.map(send, "abababab"))
    installation.stop()
    installation.serve()

    assert received == [send("a"), send("b")] * 4
    assert len(installation.exported("traces")) == 100


def test_traces_that_were_stored_are_acknowledged_though_the_database_then_fails(
    program, owner, monkeypatch
):
    def fail(*args):
        raise OperationalError

    with monkeypatch.context() as outage:
        outage.setattr("traces.search.indexing.index_all", fail)
        assert program.post("traces", [draft(n) for n in range(150)])["added"] == 150

    assert ">d-149<" in signed_in(owner).get(url(owner, "traces"), {"q": "d-149"}).text
