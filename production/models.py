"""The tables of monitors and the traces that they take, and of runs on stored traces."""

from django.db import models
from django.utils import timezone

from calibration.models import EvaluatorVersion
from core.models import Job, Member, Project
from core.models.fields import FreeText
from traces.models import Trace


class Monitor(models.Model):
    """One version of an evaluator, run on traces as they come in."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    version = models.ForeignKey(EvaluatorVersion, models.RESTRICT, related_name="+")
    is_blocking = models.BooleanField(default=True)
    per_week = models.PositiveIntegerField(null=True)  # the sample's size; none for every trace
    added_by = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    # The lead who let it run without trust.
    overridden_by = models.ForeignKey(Member, models.RESTRICT, null=True, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)
    stopped_at = models.DateTimeField(null=True)
    began_after = models.BigIntegerField(default=0)  # the id of the last trace that was too early
    is_behind = models.BooleanField(default=False)  # it is part of the way through a large import

    # Dollars a week, and what its earlier jobs spent in the week that starts on `budget_week`.
    budget = models.DecimalField(max_digits=14, decimal_places=8, null=True)
    spent = models.DecimalField(max_digits=14, decimal_places=8, default=0)
    budget_week = models.DateField(null=True)
    is_out_of_budget = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    # What a trace has cost it lately, in dollars, and how many traces that mean rests on.
    cost_per_trace = models.FloatField(default=0)
    traces_costed = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["version"], condition=models.Q(stopped_at=None), name="monitored_once"
            )
        ]

    def __str__(self) -> str:
        return str(self.version)

    @property
    def coverage(self) -> str:
        """Which traces it scores, in words."""
        return f"about {self.per_week:,} traces a week" if self.per_week else "every new trace"

    @property
    def terms(self) -> str:
        """Which traces it takes, and that it is advisory if it is."""
        return self.coverage if self.is_blocking else f"{self.coverage}, advisory"


class Unseen(models.Model):
    """A range of trace ids in which a trace may yet appear; see `monitors.new_traces`."""

    monitor = models.ForeignKey(Monitor, models.CASCADE, related_name="unseen")
    first = models.BigIntegerField()
    last = models.BigIntegerField()
    noticed_at = models.DateTimeField(default=timezone.now)


class Week(models.Model):
    """How much of one week's traffic a monitor's sample covers; see `sampling`."""

    monitor = models.ForeignKey(Monitor, models.CASCADE, related_name="weeks", db_index=False)
    start = models.DateField()
    expected = models.PositiveIntegerField(default=0)
    arrived = models.PositiveIntegerField(default=0)
    chance = models.FloatField(default=1)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["monitor", "start"], name="monitor_weeks")]


class Scoring(models.Model):
    """A trace that a monitor took. The outcome is copied from its verdict, to be added up fast."""

    class State(models.TextChoices):
        """Where a trace stands with a monitor: its outcome, or why it has none."""

        WAITING = "WAITING"
        PASS = "PASS"
        FAIL = "FAIL"
        NOT_APPLICABLE = "NOT_APPLICABLE"
        CANNOT_TELL = "CANNOT_TELL"  # a check found something that it could not read
        ERROR = "ERROR"
        OUT_OF_SCOPE = "OUT_OF_SCOPE"
        HELD_BACK = "HELD_BACK"  # until the week's budget can afford it; see `rationing`
        OVER_BUDGET = "OVER_BUDGET"  # the week ended first

    UNSCORED = (State.WAITING, State.HELD_BACK)  # these may yet get a verdict
    UNDECIDED = (*UNSCORED, State.CANNOT_TELL, State.ERROR, State.OVER_BUDGET)

    monitor = models.ForeignKey(Monitor, models.CASCADE, related_name="scorings", db_index=False)
    trace = models.ForeignKey(Trace, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()  # the trace's own, or else the day it came in
    lot = models.FloatField()
    is_blocking = models.BooleanField()  # as the monitor was then
    state = models.CharField(max_length=20, choices=State, default=State.WAITING)
    setbacks = models.PositiveSmallIntegerField(default=0)  # jobs that it ended; see `judging`
    is_unsent = models.BooleanField(default=False)  # the trace's confidence may have changed

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "monitor"], name="scored_once")]
        indexes = [
            models.Index(fields=["monitor", "state", "day", "lot", "trace"], name="scorings"),
            models.Index(fields=["monitor"], condition=models.Q(is_unsent=True), name="unsent"),
        ]

    @classmethod
    def state_of(cls, outcome: str, in_scope: bool, cannot_tell: bool) -> str:
        """Return the state in which a verdict with these fields is counted."""
        if not in_scope:
            return cls.State.OUT_OF_SCOPE
        return cls.State.CANNOT_TELL if cannot_tell else outcome


class ScoringRun(models.Model):
    """One version, run once on traces that were already here. Its figures are in the verdicts."""

    version = models.ForeignKey(EvaluatorVersion, models.RESTRICT, related_name="+")
    traces = models.ManyToManyField(Trace, related_name="+")
    population = FreeText()  # what the traces were drawn from, in words
    population_size = models.PositiveIntegerField()
    sealed = models.PositiveIntegerField(default=0)  # how many more were skipped
    # They were chosen by notes, labels or verdicts, so the version's measured errors do not apply.
    is_picked = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    started_by = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)
