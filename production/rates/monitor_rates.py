"""A monitor's figures: lately, and over time."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.urls import reverse

from calibration.judges.versions import evaluator_of
from core.models import Member
from core.web.charts import Point, Series
from production.confidence import MonitorSummary, sealed_traces
from production.models import Monitor, Scoring, Week
from production.monitors.budget import spent_this_week
from production.monitors.managing import running_monitors_of
from production.monitors.new_traces import ranges_with_new_traces
from production.monitors.rationing import Shortfall, shortfalls_of
from production.monitors.sampling import chance_in
from production.monitors.watching import why_not_scoring
from production.periods import RECENT, Period
from production.rates.estimates import FailureRateEstimate
from production.spot_checks.leading import MonitorSpotChecks, spot_checks_of_monitor
from runner.cost_estimate import disclosure
from traces.sessions import has_sessions

State = Scoring.State
# About the most traces behind a point of the chart, and behind any other figure.
CHARTED, COUNTED = 3_000, 50_000


@dataclass(frozen=True)
class MonitorRates(MonitorSummary):
    """A monitor's rates, for the last four weeks and over time."""

    @property
    def title(self) -> str:
        """Its failure mode, or else its question."""
        return str(self.mode or self.question.wording.text)

    @property
    def disclosure(self) -> str:
        """What it sends to whom. Empty for a check."""
        version = self.monitor.version
        evaluator = evaluator_of(version)
        reads_sessions = evaluator.reads_sessions and not version.predates_sessions
        is_sent = reads_sessions and has_sessions(self.monitor.project_id)
        return disclosure(evaluator, with_earlier_turns=is_sent)

    @cached_property
    def span(self) -> Period | None:
        """The days from its first trace to its latest."""
        days = []
        for state in State:  # one at a time, so that each is a single step into the index
            scorings = self.monitor.scorings.filter(state=state).order_by("day")
            in_order = scorings.values_list("day", flat=True)
            first = in_order.first()
            if first:
                days += [first, in_order.last() or first]
        return Period(min(days), max(days)) if days else None

    @cached_property
    def lately(self) -> Period | None:
        """The last four weeks of its span."""
        return self.span and self.span.latest(RECENT)

    @cached_property
    def estimate(self) -> FailureRateEstimate:
        """Its rates for the last four weeks."""
        if self.lately is None:
            return FailureRateEstimate(Counter(), self.trust)
        return self.estimate_for(self.lately)

    @cached_property
    def spot_checks(self) -> MonitorSpotChecks:
        """The spot checks of its traffic. A recent one leads its other figures."""
        return spot_checks_of_monitor(self.monitor, self.lately, self.estimate.flagged)

    @property
    def can_be_spot_checked(self) -> bool:
        """Whether it is running, and has lately passed or failed any trace."""
        return self.monitor.stopped_at is None and self.estimate.flagged.total > 0

    @property
    def is_whole(self) -> bool:
        """Whether its recent rates count every trace, and not a sample."""
        if self.lately is None:
            return True
        return _fair_chance(self._weeks, self._shortfalls, self.lately, COUNTED) == 1

    @property
    def population(self) -> str:
        """A sentence on which traces its rates describe."""
        if self.lately is None:
            return "No trace has come in yet."
        which = "Traces" if self.is_whole else "A fair sample of traces"
        scope = evaluator_of(self.monitor.version).scope_in_words
        where = f" where {scope}" if scope else ""
        older = " and any that were here before it began" if self.monitor.began_after else ""
        return f"{which} of {self.lately}{where}, except sealed ones{older}."

    @property
    def flagged_url(self) -> str:
        """The address of the list of traces that it flagged lately."""
        return self._url_of(self.lately) if self.lately else ""

    @cached_property
    def problem(self) -> str:
        """Why it is not scoring, or "" if it is."""
        return why_not_scoring(self.monitor)

    @property
    def has_unseen_traces(self) -> bool:
        """Whether there are traces for it that it has not yet taken in."""
        return ranges_with_new_traces().filter(monitor=self.monitor).exists()

    @cached_property
    def series(self) -> list[Series]:
        """The corrected and the flagged rate over time, for a chart."""
        corrected, flagged = [], []
        for period in self.span.split() if self.span else ():
            found = self.estimate_for(period, most=CHARTED)
            value, low, high = found.corrected.value, found.corrected.low, found.corrected.high
            value = None if value in (0, 1) else value  # then the range is all that is known
            corrected.append(Point(period.label, found.words or found.reason, value, low, high))
            url = self._url_of(period) if found.flagged.hits else ""
            flagged.append(Point.of(period.label, found.flagged, url))
        return [Series("Really failing", corrected), Series("Flagged", flagged)]

    @property
    def is_chart_thinned(self) -> bool:
        """Whether a point of the chart rests on a sample of the traces that were scored."""
        return any(week.arrived * week.chance > CHARTED for week in self._weeks)

    def estimate_for(self, period: Period, most: int = COUNTED) -> FailureRateEstimate:
        """Estimate the rates for a period, from a fair sample of up to about `most` traces."""
        days = period.days
        chance = _fair_chance(self._weeks, self._shortfalls, period, most)
        counts = _count_states(self.monitor, days, chance)
        sealed = (state for state, day, lot in self._sealed if day in days and lot < chance)
        unaffordable = sum(each.traces for each in self._shortfalls if each.day in days)
        return FailureRateEstimate(counts - Counter(sealed), self.trust, unaffordable)

    @cached_property
    def _shortfalls(self) -> list[Shortfall]:
        return shortfalls_of(self.monitor)

    @cached_property
    def _weeks(self) -> list[Week]:
        return list(self.monitor.weeks.all())

    @cached_property
    def _sealed(self) -> list[tuple[str, date, float]]:
        """The traces that were sealed after it had taken them."""
        sealed = self.monitor.scorings.filter(trace__in=sealed_traces(self.monitor.project))
        return list(sealed.values_list("state", "day", "lot"))

    def as_json(self) -> dict[str, Any]:
        """Return the monitor's settings, its spending and its recent rates."""
        monitor, lately = self.monitor, self.lately
        spot_check = self.spot_checks.leading
        return {
            **super().as_json(),
            "blocking": monitor.is_blocking,
            "per_week": monitor.per_week,
            "budget": monitor.budget and float(monitor.budget),
            "spent": float(spent_this_week(monitor)),
            "problem": self.problem or None,
            "since": lately and lately.first.isoformat(),
            "until": lately and lately.last.isoformat(),
            "waiting": self.estimate.counts[State.WAITING],
            "over_budget": self.estimate.over_budget,
            **self.estimate.as_json(),
            "spot_check": spot_check.as_json() if spot_check else None,
        }

    def _url_of(self, period: Period) -> str:
        flagged = f"{self.monitor.pk}:{period.first}:{period.last}"
        return reverse("traces", args=[self.monitor.project.slug], query={"flagged": flagged})


def monitor_rates_of(lead: Member) -> list[MonitorRates]:
    """Return the rates of each of the project's running monitors."""
    return [MonitorRates(monitor) for monitor in running_monitors_of(lead)]


def counting_in(monitor: Monitor, period: Period) -> QuerySet[Scoring]:
    """Return the scorings that a period's rates count. Each trace had the same chance."""
    scorings = monitor.scorings.filter(day__range=(period.first, period.last))
    chance = _fair_chance(list(monitor.weeks.all()), shortfalls_of(monitor), period, COUNTED)
    return scorings.filter(lot__lt=chance).exclude(trace__in=sealed_traces(monitor.project))


def _fair_chance(
    weeks: list[Week], shortfalls: list[Shortfall], period: Period, most: int
) -> float:
    """Return the lot below which neither the sample nor the budget left out a trace of a period.

    One limit for all its days gives each day the weight of its traffic, whatever share was scored.
    """
    unscored = [each.lowest_lot for each in shortfalls if period.first <= each.day <= period.last]
    return min([chance_in(weeks, period, most), *unscored])


def _count_states(monitor: Monitor, days: list[date], chance: float) -> Counter[str]:
    """Count a monitor's scorings on these days by state, among the lots below `chance`.

    It is in SQL, since a chart asks for each point, and building the query took as long as running
    it. With each state and day spelled out, the index leads straight to the low lots.
    """
    states, dates = (", ".join(["%s"] * len(values)) for values in (State.values, days))
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT state, COUNT(*) FROM production_scoring WHERE monitor_id = %s AND lot < %s "
            f"AND state IN ({states}) AND day IN ({dates}) GROUP BY state",
            [monitor.pk, chance, *State.values, *map(connection.ops.adapt_datefield_value, days)],
        )
        return Counter(dict(cursor.fetchall()))
