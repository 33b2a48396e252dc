"""Every route of a project, asked for by people who should not get it."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from core.accounts import local_owner
from core.models import Role
from firstfault.demo import load_demo
from firstfault.urls import project_patterns
from tests.team import join, signed_in

# Every route with something in each blank. Nobody here should get as far as looking it up.
ROUTES = [re.sub(r"<[^>]+>", "1", str(route.pattern)) for route in project_patterns]
LINK = re.compile(r'(?:href|action)="/p/demo/([^"#?]*)')


@pytest.fixture
def demo(db):
    return load_demo(local_owner())


def reachable(member):
    """One address of each shape that this person can get to by links and forms."""
    client, found, waiting = signed_in(member), {"": ""}, [""]
    while waiting:
        response = client.get(f"/p/demo/{waiting.pop()}")
        assert response.status_code in (200, 302, 405), response.request["PATH_INFO"]
        for path in [] if response.streaming else LINK.findall(response.text):
            if (shape := re.sub(r"\d+", "N", path)) not in found:
                found[shape] = path
                waiting.append(path)
    return list(found.values())


def test_strangers_are_sent_to_sign_in_and_other_projects_members_find_nothing(
    owner, outsider, client
):
    foreign = signed_in(outsider)
    for route in ROUTES:
        for method in ("get", "post"):
            assert getattr(client, method)(f"/p/drafts/{route}").url.startswith("/sign-in?")
            assert getattr(foreign, method)(f"/p/drafts/{route}").status_code == 404


def test_a_leads_pages_are_closed_to_reviewers_and_to_other_projects(demo, outsider):
    paths = reachable(demo)
    member = join(demo, Role.REVIEWER, "Reviewer")
    reviewer, foreign = signed_in(member), signed_in(outsider)

    offered = {path.split("/")[0] for path in reachable(member)}
    opened = {p.split("/")[0] for p in paths if reviewer.get(f"/p/demo/{p}").status_code == 200}
    assert offered | opened <= {"", "read", "traces", "notes", "team"}

    numbered = [path for path in paths if re.search(r"\d", path)]
    assert len(numbered) > 10
    with CaptureQueriesContext(connection) as queries:
        for path in numbered:
            assert foreign.get(f"/p/other/{path}").status_code in (404, 405), path
            foreign.post(f"/p/other/{path}")
        for path in paths:
            assert reviewer.post(f"/p/demo/{path}").status_code < 500, path
    writes = [q["sql"] for q in queries if q["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
    assert writes == []


@pytest.mark.parametrize(
    "path", ["/settings", "/settings/anthropic", "/projects", "/projects/demo"]
)
def test_the_installation_is_its_owners_alone(outsider, path):
    assert signed_in(outsider).post(path, {"name": "Mine"}).status_code == 403
