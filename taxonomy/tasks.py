from core.jobs.kinds import register
from taxonomy.proposals import GROUPING

register(GROUPING)
