from typing import Any

from django.db import models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.backends.ddl_references import Statement


class CoveringIndex(models.Index):
    """Lets SQLite filter without reading the table. The last field is a text of any length.

    PostgreSQL refuses long index entries, and scans quickly anyway, so it does without that field.
    """

    def create_sql(
        self,
        model: type[models.Model],
        schema_editor: BaseDatabaseSchemaEditor,
        using: str = "",
        **options: Any,
    ) -> Statement:
        fields = self.fields if schema_editor.connection.vendor == "sqlite" else self.fields[:-1]
        index = models.Index(fields=fields, name=self.name, condition=self.condition)
        return index.create_sql(model, schema_editor, using, **options)
