from core.models.alerts import Alert
from core.models.audit import AuditEntry
from core.models.calls import Claim, ModelCall, Pace
from core.models.jobs import Job, Step
from core.models.people import Author, Invitation, Member, Project, Role, SignInLink, User
from core.models.tokens import Token

__all__ = [
    "Alert",
    "AuditEntry",
    "Author",
    "Claim",
    "Invitation",
    "Job",
    "Member",
    "ModelCall",
    "Pace",
    "Project",
    "Role",
    "SignInLink",
    "Step",
    "Token",
    "User",
]
