"""Written by hand: each database has its own full-text index, and Django has no word for either."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = {
    "sqlite": [
        "DROP TABLE traces_tracewords",
        "CREATE VIRTUAL TABLE traces_tracewords USING fts5(words, tokenize=ascii, columnsize=0)",
    ],
    "postgresql": [
        "ALTER TABLE traces_tracewords ALTER words TYPE tsvector USING words::tsvector",
        "CREATE INDEX traces_by_word ON traces_tracewords USING gin (words)",
    ],
}


def make_searchable(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("traces", "0001_initial")]
    operations = [migrations.RunPython(make_searchable)]
