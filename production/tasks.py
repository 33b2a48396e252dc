from datetime import timedelta

from core.jobs.kinds import register
from core.jobs.periodic import every
from production.judging import JUDGING
from production.review import REVIEW, start_due_reviews
from production.scores import SCORING
from production.watching import WATCHING, start_due_work

for kind in (WATCHING, JUDGING, SCORING, REVIEW):
    register(kind)

every(timedelta(seconds=1), start_due_work)
every(timedelta(seconds=10), start_due_reviews)
