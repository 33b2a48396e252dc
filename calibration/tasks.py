from calibration.runs import CALIBRATION
from core.jobs.kinds import register

register(CALIBRATION)
