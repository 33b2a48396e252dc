from celery import shared_task

from core.alerts import DELIVERY
from core.jobs.kinds import register
from core.jobs.steps import stopping, take_turn

register(DELIVERY)


@shared_task(name="firstfault.work")
def work(job_id: int) -> None:
    if take_turn(job_id) and not stopping.is_set():
        work.delay(job_id)
