"""A result in plain words, the same on the page and in the terminal."""

from collections import Counter

from calibration.judges.verdicts import causes_of_errors, lacking_in_run
from calibration.measurements.confusion_matrix import ConfusionMatrix, SealedRate
from calibration.measurements.results import MeasurementResult
from calibration.measurements.small_totals import WHY_WITHHELD
from calibration.measurements.trust import level_of
from calibration.models import Answer, Pile
from core.stats.gate import FEWEST_LABELS, Bar, Evidence, Gate
from core.stats.percent import exact_percent, percent
from core.text import counted
from evaluators.checks.revisions import CHECK_CHANGED

FRESH_PILE_AT = 5
# Of one answer. Past this, improving a judge is less work than proving it.
MOST_LABELS_WORTH_GIVING = 200
LOST_AN_EXAMPLE = (
    "Part of its prompt or one of its examples was erased. "
    "Save it as the next version, and measure that."
)


def describe_gate(result: MeasurementResult, gate: Gate | None = None) -> str:
    """Say whether a result, or the slice of it that `gate` describes, meets the bar."""
    return level_of(result, gate).words


def summary(score: ConfusionMatrix) -> str:
    """Say in one sentence how many failures were caught and how many good traces accused."""
    if score.withheld == ("tpr", "tnr"):
        return "It had too few traces to show how it did."
    caught = f"catches {score.tp:,} of {counted(score.tpr.total, 'real failure')}"
    accused = f"wrongly accuses {score.fp:,} of {counted(score.tnr.total, 'good trace')}"
    if not score.tpr.total:
        caught = "had no real failure to catch"
    if not score.tnr.total:
        accused = "had no good trace to pass"
    if "tpr" in score.withheld:
        caught = "had too few real failures to show how it did on them"
    if "tnr" in score.withheld:
        accused = "had too few good traces to show how it did on them"
    return f"It {caught} and {accused}."


def why_never_asked(result: MeasurementResult) -> str:
    """Say why a run's judge was asked about no trace at all, or return "" if it was asked."""
    lacking, score = _lacking(result), result.score
    if not lacking or lacking.total() < score.tpr.total + score.tnr.total:
        return ""
    return (
        f"The judge was never asked, since the traces have no {' or no '.join(lacking)}. "
        "Import traces that have what it needs, or write a judge that does without."
    )


def _lacking(result: MeasurementResult) -> Counter[str]:
    """Count the traces that were not sent, by what they lack. Withheld counts stay out of it."""
    if not result.score.errors:
        return Counter()
    rates = {Answer.FAIL: "tpr", Answer.PASS: "tnr"}
    shown = [answer for answer, rate in rates.items() if rate not in result.score.withheld]
    return lacking_in_run(result.measurement, shown)


def evidence(gate: Gate) -> list[str]:
    """Say what each interval shows, and what would settle the rest."""
    return [_describe_bar(gate.tpr, "TPR", "failing"), _describe_bar(gate.tnr, "TNR", "passing")]


def caveats(result: MeasurementResult) -> list[str]:
    """List all that a reader should know before believing a result."""
    run, score = result.measurement, result.score
    total = run.labels.count()
    notes = []
    if run.pile == Pile.BUILD:
        notes.append("This is the build pile, which judges are written from. It earns no trust.")
    if result.is_reworded:
        notes.append("The question has been reworded since, so this earns no trust any more.")
    if result.is_for_another_wording:
        notes.append(
            "This version was written for another wording than its labels answer, which is: "
            f"{run.wording.text}"
        )
    if score.withheld:
        notes.append(WHY_WITHHELD)
    if run.version.lost_an_example:
        notes.append(f"This earns no trust any more. {LOST_AN_EXAMPLE}")
    if result.is_of_a_changed_check:
        notes.append(f"This earns no trust any more. {CHECK_CHANGED}")
    if result.telling_fields or result.changed_fields:
        notes.append(f"This earns no trust. {describe_fields(result)}")
    if result.is_retired:
        notes.append("This sealed pile has been retired since, and is part of the build pile.")
    if result.written_after_reveal:
        notes.append(
            "Optimistic: this version was written after the sealed pile's misses were revealed."
        )
    if run.is_telling:
        notes.append(
            "An earlier run differs by so few failures or passes that the totals give their "
            "verdicts away. That counts as a reveal. Add labels in batches."
        )
    if result.has_corrected_labels:
        first = result.as_first_labelled
        notes.append(
            "Optimistic: labels were corrected after a judge disagreed, while those it agreed "
            f"with got no second look. As first labelled: TPR {first.tpr}; TNR {first.tnr}."
        )
    elif result.relabelled_after_reveal:
        notes.append(
            "Optimistic: the question or its labels changed after the sealed pile's misses were "
            "revealed."
        )
    if result.versions_tried > 1:
        advice = " Label a fresh pile." if result.versions_tried >= FRESH_PILE_AT else ""
        notes.append(
            f"{result.versions_tried} versions have been run on this sealed pile. The best of "
            f"several looks better than it is.{advice}"
        )
    lacking = _lacking(result)
    notes += [
        f"The judge was not asked about {counted(count, 'trace')} with no {what}. "
        "That counts against it in both rates."
        for what, count in lacking.most_common()
    ]
    unreadable = score.errors - lacking.total()
    if unreadable > 0:
        notes.append(
            f"The judge gave no readable verdict on {counted(unreadable, 'trace')}. "
            "That counts against it in both rates."
        )
        notes += causes_of_errors(run)
    if score.not_applicable:
        notes.append(
            f"It found nothing to check in {counted(score.not_applicable, 'trace')}. "
            "That counts as not flagged."
        )
    if run.related_traces:
        # Release 0.1.0 also counted the pile's traces that the run left out.
        related = run.related_traces if run.related_traces <= total else "Some"
        notes.append(
            f"{related} of these {total} traces share a ticket, an input or their "
            "text with another, so the intervals are too narrow."
        )
    if result.model_labelled:
        notes.append(
            f"{result.model_labelled} of the {total} labels are a model's, not a person's."
        )
    notes += [f"Left out: {counted(n, 'trace')} {why}." for why, n in run.left_out.items()]
    return notes


def describe_fields(result: MeasurementResult) -> str:
    """Say which fields cost a result its trust, and what to do. It is empty if none did."""
    if result.telling_fields:
        return (
            f"It saw {', '.join(result.telling_fields)}, whose values all but give away the "
            "labels. Measure it again with that withheld, or label traces where the two differ."
        )
    if result.changed_fields:
        return (
            f"The fields that it sees have changed ({', '.join(result.changed_fields)}). "
            "Measure it again, which saves it as the next version."
        )
    return ""


def _describe_bar(bar: Bar, name: str, kind: str) -> str:
    """Say how one rate stands against its threshold. `kind` is "failing" or "passing"."""
    threshold = exact_percent(bar.threshold)
    too_few = f"{name}: too few labels. No bar can be met with under {FEWEST_LABELS} {kind} ones"
    if isinstance(bar.rate, SealedRate):
        return f"{too_few}."
    if not bar.rate.total:
        return f"{name}: there are no {kind} labels, so there is no rate."
    if bar.evidence == Evidence.MET:
        return f"{name}: met. The whole interval is at or above {threshold}."
    if bar.evidence == Evidence.NOT_MET:
        return f"{name}: not met. The whole interval is below {threshold}."
    if bar.labels_lacking:
        more = f"Label at least {bar.labels_lacking} more."
        return f"{too_few}, and there are {bar.rate.total}. {more}"
    sentences = [f"{name}: too close to call against {threshold}."]
    if not bar.reached and percent(bar.rate.value or 0) == threshold:
        sentences.append("It is just below, and only rounds up to that.")
    sentences.append(_what_would_settle(bar, kind))
    return " ".join(sentences)


def _what_would_settle(bar: Bar, kind: str) -> str:
    """Say what to do about a rate whose interval lies on both sides of its threshold."""
    if not bar.reached:
        return "More labels are unlikely to lift it over the bar, so improve the judge."
    needed = bar.more_at_current_rate if bar.rate.misses else bar.more_if_all_correct
    if not needed or needed > MOST_LABELS_WORTH_GIVING:
        return "More labels are unlikely to settle it, so improve the judge."
    traces = counted(needed, f"more {kind} trace")
    return f"Label about {traces}. If it does as well on those, that should settle it."
