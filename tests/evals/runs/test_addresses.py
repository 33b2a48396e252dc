"""Changing a variant that is an address."""

import pytest
from django.contrib.sessions.models import Session

from core.jobs.control import cancel_job, resume_job
from evals.runs.addresses import address_of, forget_unused_addresses
from evals.runs.running import start_run
from evals.runs.variants import add_url, remove_variant, target_of, variants_of
from tests.evals.case_sets import case, published
from tests.support.forms import form_on
from tests.support.labelling import url
from tests.support.team import finish, signed_in

KEY = {"Authorization": "Bearer s3cret"}


@pytest.fixture
def live(owner, receiver, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    case_set = published(owner, [case(1), case(2)])
    return add_url(owner, case_set, "live", receiver.url, authorization=KEY["Authorization"])


def change(owner, variant, **fields):
    page = f"{url(owner, 'set-variants', variant.case_set_id)}?kind=url&like={variant.pk}"
    return signed_in(owner).post(page, {"name": "live", "timeout": 5} | fields)


def latest(variant):
    return target_of(variants_of(variant.case_set).latest("pk"))


@pytest.mark.parametrize(
    ("fields", "headers"),
    [
        ({}, KEY),
        ({"name": "copy"}, KEY),
        ({"authorization": "Bearer new"}, {"Authorization": "Bearer new"}),
        ({"no_authorization": "on"}, {}),
    ],
)
def test_what_is_left_empty_is_kept(owner, live, receiver, fields, headers):
    change(owner, live, **fields)

    target = latest(live)
    assert (target.url, target.headers, target.timeout) == (receiver.url, headers, 5)


def test_the_header_follows_to_another_path_when_a_name_is_used_again(owner, live, receiver):
    add_url(owner, live.case_set, "live", f"{receiver.url}/v2")

    assert (latest(live).url, latest(live).headers) == (f"{receiver.url}/v2", KEY)


@pytest.mark.parametrize(
    "elsewhere", ["http://localhost:{port}/", "https://127.0.0.1:{port}/", "http://127.0.0.1:9/"]
)
def test_the_header_is_not_taken_to_another_host_nor_dropped_unasked(
    owner, live, receiver, elsewhere
):
    address = elsewhere.format(port=receiver.server_port)

    refusal = change(owner, live, url=address)

    assert (refusal.status_code, "another scheme, host or port" in refusal.text) == (400, True)
    assert "s3cret" not in refusal.text
    assert latest(live).url == receiver.url
    change(owner, live, url=address, no_authorization="on")
    assert (latest(live).url, latest(live).headers) == (address, {})


def test_a_run_goes_on_with_the_address_that_it_began_with(
    owner, live, receiver, django_capture_on_commit_callbacks
):
    job = start_run(owner)
    cancel_job(owner, job.pk)
    with django_capture_on_commit_callbacks(execute=True):
        add_url(owner, live.case_set, "live", "http://127.0.0.1:9/", authorization="")
    resume_job(owner, job.pk)

    with django_capture_on_commit_callbacks(execute=True):
        assert finish(job).state == "done"
    assert len(receiver.posts) == 2
    assert address_of(live) is None


def test_a_removed_address_is_kept_only_while_a_run_is_using_it(
    owner, live, django_capture_on_commit_callbacks
):
    job = start_run(owner)
    with django_capture_on_commit_callbacks(execute=True):
        remove_variant(owner, live)
    assert address_of(live).headers == KEY

    cancel_job(owner, job.pk)
    forget_unused_addresses()
    assert address_of(live) is None


def test_an_address_is_not_kept_as_typing_when_its_variant_has_gone(owner, live):
    client = signed_in(owner)
    page = f"{url(owner, 'set-variants', live.case_set_id)}?kind=url&like={live.pk}"
    typed = form_on(client, page, "set-variants").values() | {"url": ["http://a.test/?key=s3cret"]}
    remove_variant(owner, live)

    client.post(page, typed, headers={"Referer": f"http://testserver{page}"})

    kept = Session.objects.get().get_decoded()["refused_form"]["values"]
    assert (kept["name"], kept["url"]) == (["live"], [])
