from functools import cached_property

from django.db import models

from core.models import Author, Member, Project
from core.models.fields import FreeText
from core.models.revised import Revised, Revision
from taxonomy.models import Mode
from traces.models import Trace


class Question(models.Model):
    """The one thing that labellers and judges decide about a trace."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = FreeText()  # what commands and files call it
    mode = models.ForeignKey(Mode, models.RESTRICT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="question_names")]

    @cached_property
    def wording(self) -> "Wording":
        return self.wordings.latest("number")


class Wording(models.Model):
    """One version of a question's text."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="wordings")
    number = models.PositiveIntegerField()
    text = FreeText()
    written_by = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["question", "number"], name="wordings_in_line")
        ]


class Answer(models.TextChoices):
    PASS = "pass", "Pass"
    FAIL = "fail", "Fail"
    UNSURE = "unsure", "Cannot tell"


class Label(Revised):
    """One author's answer to a question about one trace."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="labels", db_index=False)
    trace = models.ForeignKey(Trace, models.RESTRICT, related_name="+")
    author = models.ForeignKey(Author, models.RESTRICT, related_name="+")
    wording = models.ForeignKey(Wording, models.RESTRICT, related_name="+")
    verdict = models.CharField(max_length=10, choices=Answer)
    reason = FreeText(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["question", "trace", "author"], name="one_label_per_labeller"
            )
        ]


class LabelRevision(Revision):
    label = models.ForeignKey(Label, models.CASCADE, related_name="history")
    wording = models.ForeignKey(Wording, models.RESTRICT, related_name="+")
    verdict = models.CharField(max_length=10, choices=Answer)
    reason = FreeText(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["label", "number"], name="label_revisions_in_line")
        ]


class Pile(models.TextChoices):
    BUILD = "build", "Build pile"
    SEALED = "sealed", "Sealed pile"


class Split(models.Model):
    """How a question's labels are dealt to its piles, now and as more come."""

    question = models.OneToOneField(Question, models.CASCADE, related_name="+")
    build_size = models.PositiveIntegerField()
    seed = models.PositiveBigIntegerField()
    split_by = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)


class PileMember(models.Model):
    """Only `calibration.piles` reads or writes these. All revisions of a trace share its pile."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="+", db_index=False)
    external_id = models.CharField(max_length=255)
    pile = models.CharField(max_length=10, choices=Pile)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["question", "external_id"], name="one_pile_per_trace"),
            models.CheckConstraint(condition=models.Q(pile__in=Pile.values), name="known_pile"),
        ]
