"""Whether a run's verdicts are still sealed, and what gives them away."""

from django.db.models import QuerySet

from calibration.models import LabelRevision, Measurement, Pile, Reveal
from core.models import Member, Role

# A count over fewer sealed traces than this gives away their verdicts.
FEWEST_HIDDEN = 5


def is_sealed(run: Measurement) -> bool:
    """A rerun on traces whose verdicts were all revealed has nothing left to hide."""
    if run.pile != Pile.SEALED or is_retired(run):
        return False
    revealed = runs_on_same_pile(run).filter(version=run.version_id, reveal__isnull=False)
    seen = LabelRevision.objects.filter(pk__in=revealed.values("labels")).values("label__trace")
    return run.labels.exclude(label__trace__in=seen).exists()


def is_telling(run: Measurement) -> bool:
    """Whether its totals, less an earlier run's, are those of only a few unrevealed traces."""

    def cases(of: Measurement) -> set[tuple[int, str]]:
        return set(of.labels.values_list("label__trace", "verdict"))

    now = cases(run)
    earlier = runs_on_same_pile(run).filter(version=run.version_id, pk__lt=run.pk)
    changed = (len({trace for trace, _ in now ^ cases(each)}) for each in earlier)
    return is_sealed(run) and any(0 < count < FEWEST_HIDDEN for count in changed)


def reveal(lead: Member, run: Measurement) -> None:
    """Open a sealed run. Every version written afterwards scores optimistically on this pile."""
    lead.require(Role.LEAD)
    if is_sealed(run):
        Reveal.objects.get_or_create(measurement=run, defaults={"by": lead})


def is_retired(run: Measurement) -> bool:
    return run.pile == Pile.SEALED and run.pile_number != run.wording.question.pile_number


def runs_on_same_pile(run: Measurement) -> QuerySet[Measurement]:
    """None for a run on the build pile, which may be used at will."""
    runs = Measurement.objects.filter(
        wording__question=run.wording.question_id, pile=Pile.SEALED, pile_number=run.pile_number
    )
    return runs if run.pile == Pile.SEALED else runs.none()
