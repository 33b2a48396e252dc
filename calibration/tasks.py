from calibration.runs import CALIBRATION
from calibration.suggestions import SUGGESTION
from calibration.trials import TRIAL
from core.jobs.kinds import register

for kind in (CALIBRATION, SUGGESTION, TRIAL):
    register(kind)
