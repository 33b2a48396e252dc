from core.models.audit import AuditEntry
from core.models.calls import ModelCall
from core.models.jobs import Job, Step
from core.models.people import Author, Invitation, Member, Project, Role, SignInLink, User

__all__ = [
    "AuditEntry",
    "Author",
    "Invitation",
    "Job",
    "Member",
    "ModelCall",
    "Project",
    "Role",
    "SignInLink",
    "Step",
    "User",
]
