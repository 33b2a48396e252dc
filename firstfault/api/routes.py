"""Every route is a lasting promise, so there are few."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.openapi.docs import Swagger

from core.models import Role
from firstfault.api import shapes
from firstfault.api.access import ApiRequest, Token
from firstfault.api.bodies import json_of
from firstfault.api.refusals import Refusal, invalid, refusal_for
from traces.importers.json_files import entry_of
from traces.importers.normalising import Normaliser
from traces.importers.rows import BadRow, Place, ReadOptions, TraceRow
from traces.live import receive_traces

MOST_TRACES = 5000
PROJECT = "/projects/{slug}"
ERRORS = frozenset({400, 401, 403, 404, 409, 413, 415, 422, 429, 503})

api = NinjaAPI(
    title="Firstfault",
    version="1",
    description="Send traces and eval runs, and read what was found in them.",
    auth=Token(),
    urls_namespace="api",
    docs=Swagger({"validatorUrl": None}),
)


def _refuse(request: HttpRequest, error: Any) -> HttpResponse:
    refusal = refusal_for(error)
    response = api.create_response(request, refusal.as_json(), status=refusal.status)
    for name, value in refusal.headers.items():
        response[name] = value
    return response


for _kind in (Exception, HttpError, ValidationError):
    api.add_exception_handler(_kind, _refuse)


@api.post(f"{PROJECT}/traces", response={200: shapes.Received, ERRORS: shapes.Error})
def post_traces(request: ApiRequest, slug: str) -> Any:
    """Store one trace or a list, all or none. Monitors score them afterwards."""
    request.auth.require(Role.LEAD)
    rows = _traces_in(json_of(request))
    report = receive_traces(request.auth, rows)
    return report.as_json() | {"ids": [row.record.id for row in rows]}


def _traces_in(body: Any) -> list[TraceRow]:
    records = body if isinstance(body, list) else [body]
    if len(records) > MOST_TRACES:
        raise Refusal(413, f"A request may have {MOST_TRACES:,} traces. Send fewer at a time.")
    read = Normaliser(ReadOptions()).row
    rows = [read(entry_of(Place("", n), record)) for n, record in enumerate(records, 1)]
    if bad := [row for row in rows if isinstance(row, BadRow)]:
        problems = [(f"trace {row.place.line}", row.reason) for row in bad]
        raise invalid(problems, "Nothing was stored.")
    return [row for row in rows if isinstance(row, TraceRow)]
