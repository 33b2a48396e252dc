import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("calibration", "0002_initial"),
        ("core", "0001_initial"),
        ("traces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Monitor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_blocking", models.BooleanField(default=True)),
                ("per_week", models.PositiveIntegerField(null=True)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("stopped_at", models.DateTimeField(null=True)),
                ("began_after", models.BigIntegerField(default=0)),
                ("is_behind", models.BooleanField(default=False)),
                ("budget", models.DecimalField(decimal_places=8, max_digits=14, null=True)),
                ("spent", models.DecimalField(decimal_places=8, default=0, max_digits=14)),
                ("budget_week", models.DateField(null=True)),
                ("is_out_of_budget", models.BooleanField(default=False)),
                (
                    "added_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="core.member",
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
                    "overridden_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="core.member",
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
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="calibration.evaluatorversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Scoring",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("lot", models.FloatField()),
                ("is_blocking", models.BooleanField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("WAITING", "Waiting"),
                            ("PASS", "Pass"),
                            ("FAIL", "Fail"),
                            ("NOT_APPLICABLE", "Not Applicable"),
                            ("ERROR", "Error"),
                            ("OUT_OF_SCOPE", "Out Of Scope"),
                            ("OVER_BUDGET", "Over Budget"),
                        ],
                        default="WAITING",
                        max_length=20,
                    ),
                ),
                ("setbacks", models.PositiveSmallIntegerField(default=0)),
                ("is_unsent", models.BooleanField(default=False)),
                (
                    "monitor",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scorings",
                        to="production.monitor",
                    ),
                ),
                (
                    "trace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="traces.trace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Unseen",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first", models.BigIntegerField()),
                ("last", models.BigIntegerField()),
                ("noticed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "monitor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="unseen",
                        to="production.monitor",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Week",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.DateField()),
                ("expected", models.PositiveIntegerField(default=0)),
                ("arrived", models.PositiveIntegerField(default=0)),
                ("chance", models.FloatField(default=1)),
                (
                    "monitor",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="weeks",
                        to="production.monitor",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="monitor",
            constraint=models.UniqueConstraint(
                condition=models.Q(("stopped_at", None)), fields=("version",), name="monitored_once"
            ),
        ),
        migrations.AddIndex(
            model_name="scoring",
            index=models.Index(fields=["monitor", "state", "day", "lot", "trace"], name="scorings"),
        ),
        migrations.AddIndex(
            model_name="scoring",
            index=models.Index(
                condition=models.Q(("is_unsent", True)), fields=["monitor"], name="unsent"
            ),
        ),
        migrations.AddConstraint(
            model_name="scoring",
            constraint=models.UniqueConstraint(fields=("trace", "monitor"), name="scored_once"),
        ),
        migrations.AddConstraint(
            model_name="week",
            constraint=models.UniqueConstraint(fields=("monitor", "start"), name="monitor_weeks"),
        ),
    ]
