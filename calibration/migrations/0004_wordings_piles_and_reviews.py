import django.db.models.deletion
from django.db import migrations, models

import core.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0003_pipelines_and_suggestions"),
        ("core", "0003_claims_and_caps"),
        ("traces", "0002_filtered_samples"),
    ]

    operations = [
        migrations.AddField(
            model_name="label",
            name="stage",
            field=models.CharField(
                choices=[
                    ("blind", "Blind"),
                    ("settled", "Settled between labellers"),
                    ("reviewed", "Decided after seeing a judge's verdict"),
                ],
                default="blind",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="labelrevision",
            name="stage",
            field=models.CharField(
                choices=[
                    ("blind", "Blind"),
                    ("settled", "Settled between labellers"),
                    ("reviewed", "Decided after seeing a judge's verdict"),
                ],
                default="blind",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="measurement",
            name="is_telling",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="measurement",
            name="pile_number",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="question",
            name="sample",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="traces.sample",
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="sliced_by",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="wording",
            name="hidden",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="wording",
            name="meaning",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.CreateModel(
            name="Retirement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("size", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="core.member",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="retirements",
                        to="calibration.question",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "finding",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("judge_wrong", "The judge is wrong"),
                            ("label_wrong", "The label is wrong"),
                            ("unclear", "The question is unclear"),
                        ],
                        max_length=20,
                    ),
                ),
                ("comment", core.models.fields.FreeText(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="core.member",
                    ),
                ),
                (
                    "correction",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="calibration.labelrevision",
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="calibration.labelrevision",
                    ),
                ),
                (
                    "verdict",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="calibration.verdict",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LabelRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "labeller",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.member",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="requests",
                        to="calibration.question",
                    ),
                ),
                (
                    "trace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="traces.trace",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("question", "labeller", "trace"), name="asked_once"
                    )
                ],
            },
        ),
    ]
