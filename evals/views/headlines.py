"""The most important finding of a comparison, in words that claim no more than its tests show."""

from typing import NamedTuple

from evals.engine.comparing import Comparison


class Headline(NamedTuple):
    """One finding, as it is said of two runs and of two variants of one run."""

    of_runs: str
    of_variants: str


def headline_of(comparison: Comparison, old: str, new: str) -> Headline:
    """Put the most important change in a few words. `old` and `new` name the two variants."""
    overall, scores = comparison.overall, comparison.scores.overall
    if overall.verdict == "worse":
        return Headline("Worse overall", f"{new} does worse than {old}")
    if comparison.unpaired_faults.verdict == "worse":
        return Headline("More cases fail", f"{new} fails on what was not checked for {old}")
    if comparison.clearly_lapsed:
        return Headline(
            "A check stopped applying", f"A check applies to fewer answers of {new} than of {old}"
        )
    if scores and scores.verdict == "worse":
        if overall.verdict == "better":
            return Headline(
                "More cases pass, but scores fell",
                f"{new} passes more cases than {old}, but scores lower",
            )
        return Headline("Scores fell", f"{new} scores lower than {old}")
    if not overall.total:
        return Headline("Nothing to compare", f"{new} cannot be compared with {old}")
    has_worse_check = any(each.verdict == "worse" for each in comparison.checks.values())
    but = ", but does worse on some checks" if has_worse_check else ""
    if overall.verdict == "better":
        return Headline("Better overall", f"{new} does better than {old} overall{but}")
    if scores and scores.verdict == "better":
        if comparison.scores.unpaired["only_before"]:
            return Headline(
                "Scores rose, but some cases lost theirs",
                f"{new} scores higher than {old}, but has no score on some cases",
            )
        return Headline("Scores rose", f"{new} scores higher than {old}{but}")
    return Headline(
        "No clear difference overall",
        f"{new} is not clearly better or worse than {old} overall{but}",
    )
