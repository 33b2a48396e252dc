"""Every worker's heartbeat: keep its leases, adopt what a dead worker held, fill idle threads."""

import logging
import threading
import time

from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone

from core.jobs.periodic import call_due
from core.jobs.queue import QUEUE, call_workers
from core.jobs.steps import free_steps, held_claims, held_steps, unpaused_jobs
from core.models import Claim, Job, Step
from core.models.jobs import LEASE

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 1


def start_sweeping(*, adopt: bool) -> None:
    """`adopt` is for long-lived processes. A command minds only the jobs it started."""

    def keep_sweeping() -> None:
        while True:
            try:
                close_old_connections()
                sweep(adopt=adopt)
                if adopt:
                    call_due()
            except Exception:  # the database or broker is away; the next sweep tries again
                logger.exception("The sweep failed")
            time.sleep(SWEEP_SECONDS)

    threading.Thread(target=keep_sweeping, name="sweep", daemon=True).start()


def sweep(*, adopt: bool) -> None:
    now = timezone.now()
    if held := held_steps.copy():
        Step.objects.filter(pk__in=held).exclude(leased_until=None).update(leased_until=now + LEASE)
    if claims := held_claims.copy():
        Claim.objects.filter(pk__in=claims).update(leased_until=now + LEASE)
    running = Job.objects.filter(state=Job.State.RUNNING)
    if not running.exists():
        return
    if adopt:
        Claim.objects.filter(leased_until__lt=now - LEASE).delete()
        running.filter(seen_at__lt=now - LEASE).update(queue=QUEUE)
    running.filter(queue=QUEUE).update(seen_at=now)

    idle = settings.CONCURRENCY - len(held)
    for job in unpaused_jobs().filter(queue=QUEUE).order_by("pk"):
        if idle <= 0:
            return
        wanted = free_steps(job.pk)[:idle].count()
        if not job.steps.filter(is_done=False).exists():
            wanted = 1  # its worker died between the last step and the finish
        call_workers(job.pk, wanted)
        idle -= wanted
