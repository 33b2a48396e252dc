"""A program with a token, and the spans that it sends."""

import json

from django.test import Client

from core.models import Role
from core.tokens import create_token
from traces.models import SpanGroup
from traces.staging import assemble_due_traces


class Program:
    def __init__(self, owner, role=Role.LEAD):
        self.token, self.secret = create_token(owner, "Tests", role)
        self.headers = {"Authorization": f"Bearer {self.secret}"}
        self.client = Client(enforce_csrf_checks=True, headers=self.headers)
        self.base = f"/api/v1/projects/{owner.project.slug}"

    def get(self, route, status=200, **query):
        return _checked(self.client.get(f"{self.base}/{route}", query), status)

    def post(self, route, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body)
        url = f"{self.base}/{route}"
        return _checked(self.client.post(url, data, "application/json", headers=headers), status)

    def export(self, *spans, status=200):
        body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
        response = self.client.post("/v1/traces", body, "application/json")
        assert response.status_code == status, response.text
        return response.json()


def _checked(response, status):
    assert response.status_code == status, response.text
    assert status < 400 or response.json().keys() == {"error", "problems"}
    return response.json()


def span(number, attributes, parent=None, trace=1, **fields):
    return {
        "traceId": f"{trace:032X}",
        "spanId": f"{number:016X}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": f"step {number}",
        "startTimeUnixNano": str(1_777_878_900_000_000_000 + number * 10**9),
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
    } | fields


def after(wait):
    """Let this much time pass for the spans that are waiting, and a worker take its turn."""
    for group in SpanGroup.objects.all():
        group.due_at -= wait
        group.save()
    assemble_due_traces()
