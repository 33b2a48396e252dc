"""The tables that every other package builds on."""

from core.models import planner  # noqa: F401
from core.models.alerts import Alert
from core.models.audit import AuditEntry, ErasedProject
from core.models.calls import Claim, ModelCall, Pace
from core.models.jobs import Job, Step
from core.models.people import (
    Author,
    Invitation,
    Member,
    PasswordLink,
    Project,
    Role,
    SignInAttempt,
    SignInLink,
    User,
)
from core.models.submissions import Submission
from core.models.tokens import Token

__all__ = [
    "Alert",
    "AuditEntry",
    "Author",
    "Claim",
    "ErasedProject",
    "Invitation",
    "Job",
    "Member",
    "ModelCall",
    "Pace",
    "PasswordLink",
    "Project",
    "Role",
    "SignInAttempt",
    "SignInLink",
    "Step",
    "Submission",
    "Token",
    "User",
]
