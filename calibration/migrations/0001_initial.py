import django.utils.timezone
from django.db import migrations, models

import core.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Evaluator",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="EvaluatorVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("judge", "Model judge"),
                            ("rubric", "Rubric judge"),
                            ("check", "Code check"),
                            ("pipeline", "Pipeline"),
                            ("imported", "Imported verdicts"),
                            ("command", "Own command"),
                        ],
                        max_length=10,
                    ),
                ),
                ("config", models.JSONField()),
                ("lost_an_example", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("revision", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "verdict",
                    models.CharField(
                        choices=[("pass", "Pass"), ("fail", "Fail"), ("unsure", "Cannot tell")],
                        max_length=10,
                    ),
                ),
                ("reason", core.models.fields.FreeText(blank=True)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("blind", "Blind"),
                            ("settled", "Settled between labellers"),
                            ("reviewed", "Decided after seeing a judge's verdict"),
                        ],
                        default="blind",
                        max_length=10,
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
            ],
        ),
        migrations.CreateModel(
            name="LabelRevision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(null=True)),
                ("from_file", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "verdict",
                    models.CharField(
                        choices=[("pass", "Pass"), ("fail", "Fail"), ("unsure", "Cannot tell")],
                        max_length=10,
                    ),
                ),
                ("reason", core.models.fields.FreeText(blank=True)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("blind", "Blind"),
                            ("settled", "Settled between labellers"),
                            ("reviewed", "Decided after seeing a judge's verdict"),
                        ],
                        default="blind",
                        max_length=10,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Measurement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "pile",
                    models.CharField(
                        choices=[("build", "Build pile"), ("sealed", "Sealed pile")], max_length=10
                    ),
                ),
                ("pile_number", models.PositiveIntegerField(default=1)),
                ("is_telling", models.BooleanField(default=False)),
                ("left_out", models.JSONField(default=dict)),
                ("related_traces", models.PositiveIntegerField(default=0)),
                ("min_tpr", models.FloatField()),
                ("min_tnr", models.FloatField()),
                ("strict", models.BooleanField(default=False)),
                ("calls_made", models.PositiveIntegerField(default=0)),
                ("calls_cached", models.PositiveIntegerField(default=0)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                (
                    "cost",
                    models.DecimalField(decimal_places=8, default=0, max_digits=14, null=True),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="PileMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=255)),
                (
                    "pile",
                    models.CharField(
                        choices=[("build", "Build pile"), ("sealed", "Sealed pile")], max_length=10
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", core.models.fields.FreeText()),
                ("sliced_by", models.JSONField(default=list)),
            ],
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
            ],
        ),
        migrations.CreateModel(
            name="Reveal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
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
            ],
        ),
        migrations.CreateModel(
            name="Split",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("build_size", models.PositiveIntegerField()),
                ("seed", models.PositiveBigIntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", core.models.fields.FreeText()),
                ("explanation", core.models.fields.FreeText(blank=True)),
                ("prompt", core.models.fields.FreeText()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("PASS", "PASS"),
                            ("FAIL", "FAIL"),
                            ("NOT_APPLICABLE", "NOT_APPLICABLE"),
                            ("ERROR", "ERROR"),
                        ],
                        max_length=20,
                    ),
                ),
                ("critique", core.models.fields.FreeText(blank=True)),
                ("quote", core.models.fields.FreeText(blank=True)),
                ("quote_is_invented", models.BooleanField(default=False)),
                ("in_scope", models.BooleanField(default=True)),
                ("parts", models.JSONField(default=dict)),
                ("scores", models.JSONField(default=dict)),
                (
                    "grade",
                    models.CharField(
                        blank=True,
                        choices=[("PASS", "PASS"), ("PARTIAL", "PARTIAL"), ("FAIL", "FAIL")],
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Wording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("text", core.models.fields.FreeText()),
                ("meaning", models.PositiveIntegerField(default=1)),
                ("hidden", models.JSONField(default=list)),
                ("shows_expected", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
    ]
