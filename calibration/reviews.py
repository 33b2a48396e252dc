"""Decide who was wrong in a disagreement: the judge, the label, or the question."""

from collections import Counter

from django.db import transaction
from django.db.models import QuerySet

from annotate.notes import checked_text
from calibration.labels import own_label, save_label
from calibration.models import Answer, LabelRevision, Measurement, Review, Stage
from calibration.outcome import Outcome
from calibration.results import Comparison, disagreements_of, findings_on
from core.errors import BadInput, NotFound
from core.models import Member
from core.projects import lock

Finding = Review.Finding


def reviews_of(disagreement: Comparison) -> QuerySet[Review]:
    reviews = disagreement.verdict.reviews.filter(label=disagreement.label)
    return reviews.select_related("by__author").order_by("pk")


def finding_counts(lead: Member, run: Measurement) -> Counter[str]:
    """Of a run's disagreements. Those not reviewed yet count as `open`."""
    findings = findings_on(run)
    return Counter(findings.get(each.label.pk, "open") for each in disagreements_of(lead, run))


@transaction.atomic
def review(
    lead: Member, run: Measurement, trace_id: int, finding: str = "", comment: str = ""
) -> None:
    """A wrong label gets a new revision, and a change of mind one more that puts it back."""
    lock(lead.project)
    found = next((each for each in disagreements_of(lead, run) if each.trace.pk == trace_id), None)
    if found is None:
        raise NotFound("There is no such disagreement.")
    comment, label = checked_text(comment), found.label
    before = findings_on(run).get(label.pk, "")
    if not comment and finding in ("", before):
        return
    correction = None
    if finding == Finding.LABEL_WRONG != before:
        if found.verdict.outcome == Outcome.ERROR:
            raise BadInput("The judge gave no verdict here. Change the label on its own screen.")
        correction = _relabel(lead, run, found, Answer(label.verdict).opposite, comment)
    elif finding and finding != before == Finding.LABEL_WRONG:
        _relabel(lead, run, found, Answer(label.verdict), label.reason)
    found.verdict.reviews.create(
        label=label, finding=finding, comment=comment, correction=correction, by=lead
    )


def _relabel(
    lead: Member, run: Measurement, found: Comparison, answer: Answer, reason: str
) -> LabelRevision:
    question = run.version.evaluator.question
    if run.wording.meaning != question.wording.meaning:
        raise BadInput("The question has been reworded since this run. Label the trace afresh.")
    own = own_label(lead, question, found.trace)
    based_on = own.revision if own else 0
    label = save_label(
        lead, question, found.trace, answer, reason, based_on=based_on, stage=Stage.REVIEWED
    )
    return LabelRevision.objects.get(label=label, number=label.revision)
