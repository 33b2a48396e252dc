"""Days and weeks, in UTC. A week starts on Monday."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.utils import timezone
from django.utils.formats import date_format

DAY, WEEK = timedelta(days=1), timedelta(weeks=1)
MOST_DAYS, MOST_WEEKS = 14, 26  # on a chart
RECENT = 4 * WEEK
EARLIEST_DAY = date(2000, 1, 1)  # an earlier date is a clock that was never set


def today() -> date:
    return timezone.now().date()


def monday_of(day: date) -> date:
    return day - day.weekday() * DAY


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    @classmethod
    def ending(cls, last: date, length: timedelta) -> "Period":
        return cls(last - length + DAY, last)

    def __str__(self) -> str:
        last = date_format(self.last, "j M Y")
        return last if self.first == self.last else f"{self.label} to {last}"

    @property
    def label(self) -> str:
        return date_format(self.first, "j M")

    @property
    def days(self) -> list[date]:
        return [self.first + n * DAY for n in range((self.last - self.first).days + 1)]

    def latest(self, length: timedelta) -> "Period":
        return Period(max(self.first, self.last - length + DAY), self.last)

    def split(self) -> list["Period"]:
        """For a chart: its days while they are few, or else its latest weeks."""
        if (self.last - self.first).days < MOST_DAYS:
            return [Period(day, day) for day in self.days]
        latest = monday_of(self.last)
        weeks = min(MOST_WEEKS, (latest - monday_of(self.first)) // WEEK + 1)
        return [Period.ending(latest - n * WEEK + 6 * DAY, WEEK) for n in reversed(range(weeks))]
