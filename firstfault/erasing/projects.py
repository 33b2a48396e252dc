"""Erase a project, with every row that belongs to it and what it keeps in the data folder."""

from functools import partial

from django.db import connection, transaction

from core.alerts import webhook_secret
from core.errors import BadInput
from core.models import ErasedProject, Member, Project, Role
from core.projects import lock
from core.vault import forget_secret
from firstfault.erasing.for_good import purge, require_idle
from firstfault.importing.uploads import discard
from firstfault.models import Upload
from firstfault.schema import project_tables, rows_of, secret_holders


def erase_project(owner: Member, typed_slug: str) -> list[str]:
    """Returns where its text may still be. Its members keep their accounts."""
    owner.require(Role.OWNER)
    project = owner.project
    if typed_slug.strip() != project.slug:
        raise BadInput(f"Nothing was erased. To erase this project, type {project.slug}.")
    with transaction.atomic():
        ErasedProject.objects.create(name=project.name, erased_by=owner.author.name)
        delete_project(project)
    return purge()


@transaction.atomic
def delete_project(project: Project) -> None:
    lock(project)
    require_idle(project)
    secrets = [row.secret for row in secret_holders(project)]
    for name in [*secrets, webhook_secret(project)]:
        transaction.on_commit(partial(forget_secret, name))
    for upload in Upload.objects.filter(project=project):
        transaction.on_commit(partial(discard, upload))
    # `delete()` would load every trace first. References are checked as the transaction ends.
    for table, path in reversed(project_tables().items()):
        rows_of(table).filter(**{path: project.pk})._raw_delete(connection.alias)
