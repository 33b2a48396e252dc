from calibration.models.evaluators import (
    Evaluator,
    EvaluatorVersion,
    Measurement,
    Reveal,
    Suggestion,
    Verdict,
)
from calibration.models.labels import (
    Answer,
    Label,
    LabelRevision,
    Pile,
    PileMember,
    Question,
    Split,
    Wording,
)

__all__ = [
    "Answer",
    "Evaluator",
    "EvaluatorVersion",
    "Label",
    "LabelRevision",
    "Measurement",
    "Pile",
    "PileMember",
    "Question",
    "Reveal",
    "Split",
    "Suggestion",
    "Verdict",
    "Wording",
]
