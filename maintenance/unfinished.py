"""Finish the work left by an interrupted erasure, restore, import of labels, or undo of an import.

Each records its remaining work in the transaction that makes it final. Every command finishes that
as it starts, and workers look now and then.
"""

import logging
from datetime import timedelta

from django.utils import timezone

from calibration.models import Split
from maintenance.backup.scratch import remove_scratch_folders
from maintenance.erasing.purge import finish_cleanups
from transfer.imports.clearing import finish_undo, unattended_undos

logger = logging.getLogger(__name__)

# Workers leave a younger undo to the process that began it.
UNDO_TAKEN_OVER_AFTER = timedelta(minutes=2)


def finish_what_is_owed(*, undos_older_than: timedelta = timedelta(0)) -> None:
    """Finish interrupted undos and piles, remove scratch folders, and do the cleanups."""
    for origin in unattended_undos().filter(seen_at__lte=timezone.now() - undos_older_than):
        finish_undo(origin)
    _assign_owed_piles()
    remove_scratch_folders()
    problem = finish_cleanups()
    if problem:
        logger.warning(problem)


def take_over_what_is_owed() -> None:
    """Do the same from a worker, leaving alone an undo that may still be under way."""
    finish_what_is_owed(undos_older_than=UNDO_TAKEN_OVER_AFTER)


def _assign_owed_piles() -> None:
    for split in Split.objects.filter(owes_piles=True):
        from calibration.piles.splitting import assign_piles_in_bulk  # most starts need none of it

        assign_piles_in_bulk(split.question)
