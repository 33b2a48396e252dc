from celery import shared_task

from core.alerts import DELIVERY
from core.jobs.kinds import register
from core.jobs.steps import take_turn

register(DELIVERY)


@shared_task(name="firstfault.work")
def work(job_id: int) -> None:
    if take_turn(job_id):
        work.delay(job_id)
