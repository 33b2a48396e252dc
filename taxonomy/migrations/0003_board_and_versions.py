import django.db.models.deletion
from django.db import migrations, models

import core.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0003_claims_and_caps"),
        ("taxonomy", "0002_drop_proposals"),
    ]

    operations = [
        migrations.AddField(
            model_name="change",
            name="is_undo",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="mode",
            name="merged_into",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="mode",
            name="severity",
            field=models.CharField(
                blank=True,
                choices=[("low", "Low"), ("medium", "Medium"), ("high", "High")],
                default="",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="mode",
            name="stage",
            field=models.CharField(
                blank=True,
                choices=[
                    ("retrieval", "Retrieval"),
                    ("synthesis", "Synthesis"),
                    ("tool", "Tool"),
                    ("other", "Other"),
                ],
                default="",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="placement",
            name="suggested_by",
            field=core.models.fields.FreeText(blank=True, default=""),
        ),
        migrations.CreateModel(
            name="ProposedGroup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", core.models.fields.FreeText()),
                ("definition", core.models.fields.FreeText(blank=True)),
                ("note_ids", models.JSONField()),
                ("suggested_by", core.models.fields.FreeText()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.project",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="taxonomy.mode",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="taxonomy.mode",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", core.models.fields.FreeText()),
                ("content", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="core.author",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("project", "name"), name="taxonomy_version_names"
                    )
                ],
            },
        ),
    ]
