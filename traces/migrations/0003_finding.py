import django.db.models.deletion
from django.db import migrations, models

import core.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0003_claims_and_caps"),
        ("traces", "0002_filtered_samples"),
    ]

    operations = [
        migrations.CreateModel(
            name="TraceWords",
            fields=[
                (
                    "trace",
                    models.OneToOneField(
                        db_column="rowid",
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="traces.trace",
                    ),
                ),
                ("words", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="import",
            name="indexed_through",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="sample",
            name="field",
            field=core.models.fields.FreeText(blank=True),
        ),
        migrations.AddField(
            model_name="trace",
            name="crashed_in",
            field=core.models.fields.FreeText(blank=True),
        ),
        migrations.AddField(
            model_name="trace",
            name="crashed_with",
            field=core.models.fields.FreeText(blank=True),
        ),
        migrations.AddField(
            model_name="trace",
            name="edit_distance",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="trace",
            name="facets",
            field=core.models.fields.FreeText(blank=True),
        ),
        migrations.AlterField(
            model_name="sample",
            name="method",
            field=models.CharField(
                choices=[
                    ("random", "At random"),
                    ("consecutive", "In order"),
                    ("stratified", "At random, in proportion"),
                    ("most_edited", "Most edited"),
                    ("picked", "Picked"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(
                condition=models.Q(("crashed_with__gt", "")),
                fields=["project", "state", "crashed_in", "crashed_with"],
                name="crashes",
            ),
        ),
    ]
