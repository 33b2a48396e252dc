from datetime import timedelta

from core.jobs.kinds import register
from core.jobs.periodic import every
from production.scores import SCORING
from production.watching import JUDGING, WATCHING, start_due_work

for kind in (WATCHING, JUDGING, SCORING):
    register(kind)

every(timedelta(seconds=1), start_due_work)
