import uuid

import django.db.models.deletion
from django.db import migrations, models

import core.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
        ("taxonomy", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="CaseSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", core.models.fields.FreeText()),
                ("settings", models.TextField()),
                (
                    "every",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "Only when asked"),
                            (1, "Every hour"),
                            (24, "Every day"),
                            (168, "Every week"),
                        ],
                        default=0,
                    ),
                ),
                ("due_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.project",
                    ),
                ),
                (
                    "scheduled_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="core.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GradeReview",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("borderline", models.CharField(max_length=64)),
                (
                    "verdict",
                    models.CharField(
                        choices=[("pass", "Good enough"), ("fail", "Not good enough")],
                        max_length=10,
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
                    "case_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="evals.caseset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SetVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("settings", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "case_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="evals.caseset",
                    ),
                ),
                (
                    "published_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="core.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="EvalRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255)),
                ("suite", core.models.fields.FreeText()),
                ("tier", models.CharField(max_length=10)),
                ("is_held_out", models.BooleanField(default=False)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("page", "Button"),
                            ("schedule", "Schedule"),
                            ("api", "API"),
                            ("ci", "Sent from CI"),
                        ],
                        max_length=10,
                    ),
                ),
                ("is_finished", models.BooleanField(default=False)),
                ("cost", models.FloatField(default=0, null=True)),
                ("created_at", models.DateTimeField()),
                (
                    "case_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="evals.caseset",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="core.job",
                    ),
                ),
                (
                    "started_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="core.member",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="evals.setversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredCase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=255)),
                ("content", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("current", "Current"),
                            ("dropped", "Dropped"),
                            ("replaced", "Replaced"),
                        ],
                        default="current",
                        max_length=10,
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("incident", "Incident"),
                            ("traffic", "Traffic"),
                            ("edge", "Edge case"),
                        ],
                        default="edge",
                        max_length=10,
                    ),
                ),
                ("trace_name", models.CharField(blank=True, max_length=255)),
                ("is_held_out", models.BooleanField(default=False)),
                ("is_from_folder", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "case_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cases",
                        to="evals.caseset",
                    ),
                ),
                (
                    "mode",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="taxonomy.mode",
                    ),
                ),
                (
                    "saved_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="core.member",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="setversion",
            name="cases",
            field=models.ManyToManyField(related_name="versions", to="evals.storedcase"),
        ),
        migrations.CreateModel(
            name="Variant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", core.models.fields.FreeText()),
                ("position", models.PositiveIntegerField()),
                ("is_active", models.BooleanField(default=True)),
                ("config", models.JSONField()),
                ("key", models.UUIDField(default=uuid.uuid4)),
                (
                    "case_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="variants",
                        to="evals.caseset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RecordedOutput",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("case_id", models.CharField(max_length=255)),
                ("content", models.TextField()),
                (
                    "variant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outputs",
                        to="evals.variant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="VariantRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", core.models.fields.FreeText()),
                ("head", models.TextField(blank=True)),
                ("passed_hits", models.PositiveIntegerField(default=0)),
                ("passed_total", models.PositiveIntegerField(default=0)),
                ("checks", models.JSONField(default=dict)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sides",
                        to="evals.evalrun",
                    ),
                ),
                (
                    "variant",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="evals.variant",
                    ),
                ),
                (
                    "worse_than",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="evals.variantrun",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="StoredResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("content", models.TextField()),
                ("borderline", models.CharField(blank=True, max_length=64)),
                (
                    "side",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="evals.variantrun",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="caseset",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="case_set_names"),
        ),
        migrations.AddConstraint(
            model_name="evalrun",
            constraint=models.UniqueConstraint(fields=("case_set", "key"), name="stored_once"),
        ),
        migrations.AddConstraint(
            model_name="storedcase",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "replaced"), _negated=True),
                fields=("case_set", "external_id"),
                name="one_latest_revision_of_a_case",
            ),
        ),
        migrations.AddConstraint(
            model_name="setversion",
            constraint=models.UniqueConstraint(fields=("case_set", "number"), name="set_versions"),
        ),
        migrations.AddConstraint(
            model_name="variant",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_active", True)),
                fields=("case_set", "name"),
                name="variant_names",
            ),
        ),
        migrations.AddConstraint(
            model_name="recordedoutput",
            constraint=models.UniqueConstraint(
                fields=("variant", "case_id"), name="one_output_per_case"
            ),
        ),
        migrations.AddConstraint(
            model_name="storedresult",
            constraint=models.UniqueConstraint(fields=("side", "position"), name="run_once"),
        ),
    ]
