"""The grid's page: how often each failure mode is present, and which occur together."""

from dataclasses import dataclass

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from annotate.rounds import rounds_of
from calibration.coding.columns import Column, columns_of
from calibration.coding.shares import shares_of
from calibration.coding.table import grid_rows, ids_in_grid, without_traces_to_read
from calibration.coding.work import work_of
from calibration.views.handing_over import handing_over_context
from core.stats.rate import Rate
from core.web.charts import axis_top
from core.web.requests import ProjectRequest, ids_in, requested_page
from taxonomy.counts.mode_counts import round_numbered
from traces.store.queries import traces_named

PAIRS_SHOWN = 10


@dataclass(frozen=True)
class ModeLine:
    """One mode's line. It has no rate until a fair draw is coded for it."""

    column: Column
    present: Rate | None


@never_cache  # or Back shows the counts from before the labelling
def grid(request: ProjectRequest) -> HttpResponse:
    """Show the grid of one round or of all traces, narrowed to those with the modes asked for."""
    lead = request.member
    round = round_numbered(lead, request.GET.get("round"))
    columns = columns_of(lead)
    shares = shares_of(lead, round)
    present = shares.present
    modes = {column.mode.number: column.mode for column in columns}
    lines = [ModeLine(column, present.get(column.mode.number)) for column in columns]
    lines.sort(key=lambda line: -(line.present.value or 0) if line.present else 1)

    chosen = [number for number in dict.fromkeys(ids_in(request.GET, "mode")) if number in modes]
    trace_ids = ids_in_grid(lead, columns, round)
    for number in chosen:
        showing = shares.traces_showing(number)
        trace_ids = [trace_id for trace_id in trace_ids if trace_id in showing]
    page = requested_page(request, without_traces_to_read(lead, trace_ids), 100)
    traces = traces_named(lead, list(page))
    rows = grid_rows(lead, columns, page)
    context = {
        "round": round,
        "rounds": rounds_of(lead),
        "in_round": f"round={round.number}" if round else "",
        "work": work_of(lead, round),
        "columns": columns,
        "lines": lines,
        "commonest": lines[0] if present else None,
        "traces_counted": len(set().union(*shares.shows.values())),
        "population": shares.population,
        "top": axis_top(list(present.values())),
        "pairs": [
            (modes[each.one], modes[each.other], each) for each in shares.pairs[:PAIRS_SHOWN]
        ],
        "chosen": [modes[number] for number in chosen],
        "page": page,
        "rows": [(traces[row.trace_id], row) for row in rows if row.trace_id in traces],
    }
    return render(request, "calibration/grid.html", context | handing_over_context(lead, None))
