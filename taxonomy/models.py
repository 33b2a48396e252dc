from django.db import models

from annotate.models import Note
from core.models import Author, Project
from core.models.fields import FreeText


class Mode(models.Model):
    """A failure mode. It is never deleted, so its code stays its own; see `Change` for history."""

    class Status(models.TextChoices):
        OPEN = "open", "Open"
        BUG_FIXED = "bug_fixed", "Bug fixed"
        MEASURED_BY_CHECK = "measured_by_check", "Measured by a check"
        MEASURED_BY_JUDGE = "measured_by_judge", "Measured by a judge"
        UNMEASURED = "unmeasured", "Unmeasured"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()
    name = FreeText()
    definition = FreeText(blank=True)
    status = models.CharField(max_length=20, choices=Status, default=Status.OPEN)
    is_active = models.BooleanField(default=False)  # False once merged away or discarded

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="mode_codes")]

    @property
    def code(self) -> str:
        return f"FM-{self.number}"


class Placement(models.Model):
    """Where a note was sorted. A null mode means that somebody took it out again."""

    note = models.OneToOneField(Note, models.CASCADE, primary_key=True, related_name="+")
    mode = models.ForeignKey(Mode, models.RESTRICT, null=True, related_name="placements")


class Change(models.Model):
    """One edit of the taxonomy, with what it replaced. An undo is one more change."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    author = models.ForeignKey(Author, models.RESTRICT, related_name="+")
    summary = FreeText()
    modes = models.JSONField(default=list)  # [mode id, field, before, after]
    placements = models.JSONField(default=list)  # [note id, mode id before, mode id after]
    undoes = models.OneToOneField("self", models.RESTRICT, null=True, related_name="undone_by")
    created_at = models.DateTimeField(auto_now_add=True)


class Proposal(models.Model):
    """Suggested groups of notes. They count nowhere until a person accepts them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    model = FreeText(blank=True)  # empty where the notes were grouped by wording alone
    created_at = models.DateTimeField(auto_now_add=True)


class ProposedGroup(models.Model):
    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="groups")
    name = FreeText()
    definition = FreeText(blank=True)
    notes = models.ManyToManyField(Note, related_name="+")
    is_discarded = models.BooleanField(default=False)
