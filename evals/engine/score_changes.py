"""How a rubric's scores changed between two runs, on the cases that both scored."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

from core.stats.paired_scores import ScoreChange
from core.stats.shares import holm
from core.text import counted
from evals.engine.pairs import Pair
from evals.engine.scores import GROUPINGS

WHY_UNPAIRED = {
    "only_before": "scored only {sides.before}",
    "only_after": "scored only {sides.after}",
    "neither": "scored {sides.neither}",
    "regraded": "where the judge changed, or gave the same answer other scores",
}


class Sides(NamedTuple):
    """The words for the two things that are compared. They follow "only" or "scored"."""

    before: str
    after: str
    neither: str

    @classmethod
    def of_variants(cls, before: str, after: str) -> "Sides":
        """Name two variants of one run, of which neither is the earlier."""
        return cls(f"for {before}", f"for {after}", "for neither variant")


TWO_RUNS = Sides("in the earlier run", "in the later run", "in neither run")


class ScorePart(NamedTuple):
    """The change in one dimension, category or difficulty."""

    by: str
    name: str
    change: ScoreChange


@dataclass(frozen=True)
class ScoreComparison:
    """The scores of the cases that two runs share. The figures are worked out when asked for."""

    pairs: Sequence[Pair]
    changed_checks: Collection[str]
    sides: Sides = TWO_RUNS

    @property
    def has_scores(self) -> bool:
        """Whether a rubric scored any of these cases, in either run."""
        return any(pair.before.scores or pair.after.scores for pair in self.pairs)

    @cached_property
    def scored(self) -> list[Pair]:
        """The cases that both runs scored by the same rubric."""
        return [pair for pair in self.pairs if not self._why_unpaired(pair)]

    @cached_property
    def overall(self) -> ScoreChange | None:
        """The change in the mean score, or None if no case can be compared."""
        return _change_in(self.scored) if self.scored else None

    @cached_property
    def parts(self) -> list[ScorePart]:
        """The change in each dimension, category and difficulty.

        Their p-values share Holm's correction, so that more parts bring no more false verdicts.
        """
        groups: dict[tuple[str, str], list[Pair]] = defaultdict(list)
        for pair in self.scored:
            for name in pair.after.scores:
                groups["dimension", name].append(pair)
        for grouping in GROUPINGS:
            named = [pair for pair in self.scored if getattr(pair.after, grouping)]
            for pair in sorted(named, key=lambda pair: getattr(pair.after, grouping)):
                groups[grouping, getattr(pair.after, grouping)].append(pair)
        changes = [
            _change_in(pairs, name if by == "dimension" else "")
            for (by, name), pairs in groups.items()
        ]
        p_values = holm([change.p_value for change in changes])
        return [
            ScorePart(by, name, replace(change, p_value=p_value))
            for (by, name), change, p_value in zip(groups, changes, p_values, strict=True)
        ]

    @property
    def unpaired(self) -> Counter[str]:
        """The number of cases that are left out, by a key of `WHY_UNPAIRED`."""
        return Counter(filter(None, map(self._why_unpaired, self.pairs)))

    @property
    def left_out(self) -> str:
        """A sentence on the cases whose scores are not compared, or "" if there are none."""
        counts = self.unpaired
        said = [
            f"{counted(counts[key], 'case')} {why.format(sides=self.sides)}"
            for key, why in WHY_UNPAIRED.items()
            if counts[key]
        ]
        return f"Left out of the scores: {'; '.join(said)}." if said and self.has_scores else ""

    @property
    def sentence(self) -> str:
        """The verdict on the mean score and what it leaves out, or "" with no rubric."""
        if self.overall is None:
            return self.left_out
        verdict = self.overall.verdict.replace("_", " ")
        return f"Mean score: {verdict} ({self.overall}). {self.left_out}".strip()

    def within(self, chosen: Mapping[str, str]) -> "ScoreComparison":
        """Keep the cases of the chosen category and difficulty."""
        pairs = [pair for pair in self.pairs if pair.after.belongs_to(chosen)]
        return replace(self, pairs=pairs)

    def as_json(self) -> dict[str, Any] | None:
        """Return the comparison as `eval compare --json` prints it, or None with no rubric."""
        if not self.has_scores:
            return None
        counts = self.unpaired
        return {
            "overall": self.overall.as_json() if self.overall else None,
            "parts": [
                {"by": part.by, "name": part.name, **part.change.as_json()} for part in self.parts
            ],
            "left_out": {key: counts[key] for key in WHY_UNPAIRED},
        }

    def _why_unpaired(self, pair: Pair) -> str:
        """Return the key of the reason why a case's scores cannot be compared, or ""."""
        before, after = pair
        if not after.scores:
            return "only_before" if before.scores else "neither"
        if not before.scores:
            return "only_after"
        is_same_rubric = (
            before.scores.keys() == after.scores.keys()
            and set(before.judged) == set(after.judged)
            and not any(name in self.changed_checks for name in after.judged)
        )
        was_rescored = pair.has_same_answer and before.scores != after.scores
        return "" if is_same_rubric and not was_rescored else "regraded"


def _change_in(pairs: Sequence[Pair], dimension: str = "") -> ScoreChange:
    """Compare these cases on one dimension or, with none, on the mean of them all."""

    def score(scores: dict[str, int]) -> float:
        return scores[dimension] if dimension else fmean(scores.values())

    before = [score(pair.before.scores) for pair in pairs]
    after = [score(pair.after.scores) for pair in pairs]
    return ScoreChange.of(before, after)
