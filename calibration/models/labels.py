"""Questions, the labels that answer them, and the piles that labelled traces are in."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django.db import models
from django.dispatch import receiver

from calibration.models.routes import Route
from core.models import Author, Member, Project
from core.models.archivable import Named
from core.models.fields import FreeText
from core.models.revised import Revised, Revision
from evaluators.sight import visible_trace
from taxonomy.models import Mode
from traces.models import Sample, Trace, traces_renamed
from traces.record import TraceRecord


class Question(Named):
    """The one thing that labellers and judges decide about a trace."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = FreeText()  # what commands and files call it
    mode = models.ForeignKey(Mode, models.RESTRICT, null=True, related_name="+")
    # Where the next traces to label come from; without one, the whole project.
    sample = models.ForeignKey(Sample, models.RESTRICT, null=True, related_name="+")
    # The metadata fields that the sealed pile's results have been split by, in the order asked.
    sliced_by = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="question_names")]

    @cached_property
    def wording(self) -> "Wording":
        """Today's wording of the question."""
        return self.wordings.latest("number")

    @property
    def pile_number(self) -> int:
        """Which sealed pile is in use: 1, until that is retired."""
        return self.retirements.count() + 1


class Part(models.TextChoices):
    """What a question can hide from its labellers and judges."""

    INPUT = "input", "The input"
    OUTPUT = "output", "The output"
    CONTEXT = "context", "Retrieved passages"
    MESSAGES = "messages", "The conversation's steps"
    METADATA = "metadata", "Metadata"


def unspaced(text: str) -> str:
    """Return a question's text without spaces and line breaks, which do not change what it asks."""
    return "".join(text.split())


class Wording(models.Model):
    """One version of a question's text."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="wordings")
    number = models.PositiveIntegerField()
    text = FreeText()
    # Shared by the wordings that ask the same. Labels and trust hold within one meaning.
    meaning = models.PositiveIntegerField(default=1)
    hidden = models.JSONField(default=list)  # of `Part`
    shows_expected = models.BooleanField(default=False)  # for most questions it is a giveaway
    written_by = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["question", "number"], name="wordings_in_line")
        ]

    @property
    def sight(self) -> dict[str, Any]:
        """The settings that say what is shown of a trace, for an evaluator to copy."""
        return {"hidden": self.hidden, "shows_expected": self.shows_expected}

    def reads_as(self, text: str, sight: dict[str, Any]) -> bool:
        """Tell whether this wording has that text and sight, spaces and line breaks aside."""
        return unspaced(self.text) == unspaced(text) and self.sight == sight

    def shown(self, record: TraceRecord) -> TraceRecord:
        """Return the parts that this wording shows. `as_labelled` also withholds fields."""
        return visible_trace(record, self.hidden, shows_expected=self.shows_expected)


class Answer(models.TextChoices):
    """A labeller's answer to a question."""

    PASS = "pass", "Pass"
    FAIL = "fail", "Fail"
    UNSURE = "unsure", "Cannot tell"

    @property
    def opposite(self) -> "Answer":
        return Answer.PASS if self == Answer.FAIL else Answer.FAIL


class Stage(models.TextChoices):
    """What its author had seen when a label was given."""

    BLIND = "blind", "Blind"
    SETTLED = "settled", "Settled between labellers"
    REVIEWED = "reviewed", "Decided after seeing a judge's verdict"


class Label(Revised):
    """One author's answer to a question about one trace."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="labels", db_index=False)
    trace = models.ForeignKey(Trace, models.RESTRICT, related_name="+")
    author = models.ForeignKey(Author, models.RESTRICT, related_name="+")
    wording = models.ForeignKey(Wording, models.RESTRICT, related_name="+")
    verdict = models.CharField(max_length=10, choices=Answer)
    reason = FreeText(blank=True)
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.BLIND)
    route = models.CharField(max_length=10, choices=Route, default=Route.UNRECORDED)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["question", "trace", "author"], name="one_label_per_labeller"
            )
        ]

    @property
    def is_current(self) -> bool:
        """Whether it answers the question as it is meant today."""
        return self.wording.meaning == self.question.wording.meaning

    def reinstate(self, earlier: "LabelRevision") -> None:
        """Make one of this label's revisions its latest again, as one more row of history."""
        values = {
            name: getattr(earlier, name) for name in ("wording", "verdict", "reason", "stage")
        }
        values["route"] = self.route
        self._append(earlier.saved_by, values, earlier.created_at, earlier.from_file)

    def adopt(self, copied: "LabelRevision", wording: Wording, *, set_aside: bool) -> None:
        """Add a revision of another question's label to this one, as an answer to `wording`."""
        values = {name: getattr(copied, name) for name in ("verdict", "reason", "stage", "route")}
        values["wording"] = wording
        if not set_aside:
            self._append(copied.saved_by, values, copied.created_at, copied.from_file)
            return
        origin = {name: getattr(copied, name) for name in ("saved_by", "from_file", "created_at")}
        if not self.history.filter(**values).exists():
            self.history.create(number=None, **values, **origin)


class LabelRevision(Revision):
    """One saved state of a label."""

    label = models.ForeignKey(Label, models.CASCADE, related_name="history")
    wording = models.ForeignKey(Wording, models.RESTRICT, related_name="+")
    verdict = models.CharField(max_length=10, choices=Answer)
    reason = FreeText(blank=True)
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.BLIND)
    route = models.CharField(max_length=10, choices=Route, default=Route.UNRECORDED)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["label", "number"], name="label_revisions_in_line")
        ]


class LabelRequest(models.Model):
    """A lead's request that a member label a trace, blind. It is what lets a reviewer label."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="requests", db_index=False)
    labeller = models.ForeignKey(Member, models.CASCADE, related_name="+")
    trace = models.ForeignKey(Trace, models.RESTRICT, related_name="+")
    # How the trace came up, if it was handed over for a first label. Empty for a second label.
    route = models.CharField(max_length=10, choices=Route, blank=True, default="")
    is_for_grid = models.BooleanField(default=False)  # answered on the coding screen

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["question", "labeller", "trace"], name="asked_once")
        ]


class Pile(models.TextChoices):
    """Judges are written from the build pile, and measured on the sealed pile."""

    BUILD = "build", "Build pile"
    SEALED = "sealed", "Sealed pile"


class Split(models.Model):
    """The settings by which a question's labels are assigned to piles, now and as more come."""

    question = models.OneToOneField(Question, models.CASCADE, related_name="+")
    build_size = models.PositiveIntegerField()
    seed = models.PositiveBigIntegerField()
    owes_piles = models.BooleanField(default=False)  # to labels that an import has stored
    split_by = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)


class Retirement(models.Model):
    """The log of a sealed pile joining the build pile, to make way for a fresh one."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="retirements")
    size = models.PositiveIntegerField()
    by = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)


class PileMember(models.Model):
    """The pile that a trace is in, with all its revisions. Use `calibration.piles.membership`."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="+", db_index=False)
    external_id = models.CharField(max_length=255)
    pile = models.CharField(max_length=10, choices=Pile)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["question", "external_id"], name="one_pile_per_trace"),
            models.CheckConstraint(condition=models.Q(pile__in=Pile.values), name="known_pile"),
        ]


@receiver(traces_renamed)
def keep_piles_of_renamed_traces(project: Project, new_ids: Mapping[str, str], **_: Any) -> None:
    """Keep traces in their piles under their new ids.

    Copies that become one trace are in the build pile if either was, since a judge may know it.
    """
    members = PileMember.objects.filter(question__project=project).order_by("pile")  # build first
    for member in members:
        if member.external_id in new_ids:
            new_id = new_ids[member.external_id]
            PileMember.objects.get_or_create(
                question_id=member.question_id, external_id=new_id, defaults={"pile": member.pile}
            )
            member.delete()
