"""The tables of jobs and their steps."""

from datetime import timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.models.fields import FreeText
from core.models.people import Member, Project

# How long a worker may stay silent before others take over what it held.
LEASE = timedelta(seconds=12)


class Job(models.Model):
    """Long work. Its whole state is here and in its steps; Celery carries only its id."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    started_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=40)
    title = FreeText()
    params = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING, db_index=True)
    message = FreeText(blank=True)  # why it failed, or what it is waiting for
    result = models.JSONField(default=dict)
    # The queue that carries it: Redis, or one process's own, which dies with that process.
    queue = models.CharField(max_length=40)
    seen_at = models.DateTimeField(default=timezone.now)
    paused_until = models.DateTimeField(null=True)
    # Progress within a job of one long step. Other jobs count their steps.
    units_done = models.PositiveBigIntegerField(default=0)
    units_total = models.PositiveBigIntegerField(default=0)
    # Dollars that its model calls may cost, and what they have cost since it started or resumed.
    spending_cap = models.DecimalField(max_digits=14, decimal_places=8, null=True)
    spent = models.DecimalField(max_digits=14, decimal_places=8, default=0)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.project.slug, self.pk])

    @property
    def heading(self) -> str:
        """Its title, which starts with a verb such as "Running", in the tense that is true now."""
        if self.state in (self.State.FAILED, self.State.CANCELLED):
            return f"Stopped {self.title[:1].lower()}{self.title[1:]}"
        return self.title

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING

    @property
    def is_paused(self) -> bool:
        return self.paused_until is not None and self.paused_until > timezone.now()

    @property
    def is_stalled(self) -> bool:
        """Whether the job is running, but no worker has been heard from for a whole lease."""
        return self.is_running and self.seen_at < timezone.now() - LEASE


class Step(models.Model):
    """A piece of a job that is harmless to run twice."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="steps", db_index=False)
    payload = models.JSONField(null=True)
    result = models.JSONField(null=True)
    is_done = models.BooleanField(default=False)
    attempts = models.PositiveSmallIntegerField(default=0)
    leased_until = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["job", "is_done", "id"], name="next_step")]
