import django.db.models.deletion
import django.db.models.expressions
import django.db.models.lookups
import django.utils.timezone
from django.db import migrations, models

import core.models.fields
import traces.models.indexes


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Trace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Hidden"), (1, "Current"), (2, "Replaced")], default=0
                    ),
                ),
                ("external_id", models.CharField(max_length=255)),
                ("digest", models.CharField(max_length=32)),
                ("source", core.models.fields.FreeText(blank=True)),
                ("created_at", models.DateTimeField(null=True)),
                ("edit_distance", models.FloatField(null=True)),
                ("crashed_in", core.models.fields.FreeText(blank=True)),
                ("crashed_with", core.models.fields.FreeText(blank=True)),
                ("facets", core.models.fields.FreeText(blank=True)),
                ("preview", core.models.fields.FreeText(blank=True)),
                ("metadata", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", core.models.fields.FreeText()),
                ("added", models.PositiveIntegerField(default=0)),
                ("revised", models.PositiveIntegerField(default=0)),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("published_at", models.DateTimeField(null=True)),
                ("indexed_through", models.BigIntegerField(null=True)),
                ("is_live", models.BooleanField(default=False)),
                (
                    "imported_by",
                    models.ForeignKey(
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
            ],
        ),
        migrations.CreateModel(
            name="Sample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "method",
                    models.CharField(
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
                ("field", core.models.fields.FreeText(blank=True)),
                ("seed", models.PositiveBigIntegerField()),
                ("population", core.models.fields.FreeText()),
                ("population_size", models.PositiveIntegerField()),
                ("is_filtered", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SpanGroup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=32)),
                ("has_root", models.BooleanField(default=False)),
                ("size", models.PositiveBigIntegerField(default=0)),
                ("is_waiting", models.BooleanField(default=True)),
                ("due_at", models.DateTimeField()),
                ("problem", core.models.fields.FreeText(blank=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.project",
                    ),
                ),
                (
                    "sent_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="core.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StagedSpan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("content", models.TextField()),
                (
                    "group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="spans",
                        to="traces.spangroup",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TraceBody",
            fields=[
                (
                    "trace",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="body",
                        serialize=False,
                        to="traces.trace",
                    ),
                ),
                ("content", models.TextField()),
                ("raw", models.TextField()),
            ],
        ),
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
            model_name="trace",
            name="origin",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="traces",
                to="traces.import",
            ),
        ),
        migrations.AddField(
            model_name="trace",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="core.project",
            ),
        ),
        migrations.CreateModel(
            name="SampleItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="traces.sample",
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
        ),
        migrations.CreateModel(
            name="TraceCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveBigIntegerField()),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.project",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="import",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_live", True)), fields=("project",), name="one_live_import"
            ),
        ),
        migrations.AddIndex(
            model_name="spangroup",
            index=models.Index(fields=["is_waiting", "due_at"], name="spans_due"),
        ),
        migrations.AddConstraint(
            model_name="spangroup",
            constraint=models.UniqueConstraint(
                fields=("project", "external_id"), name="one_group_per_trace"
            ),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=traces.models.indexes.CurrentIndex(
                condition=models.Q(("state", 1)),
                fields=["project", "state", "id", "edit_distance", "facets"],
                name="traces_in_order",
            ),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=traces.models.indexes.CurrentIndex(
                condition=models.Q(("state", 1)),
                fields=["project", "state", "created_at", "id"],
                name="traces_by_date",
            ),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=traces.models.indexes.CurrentIndex(
                condition=models.Q(("edit_distance__isnull", False), ("state", 1)),
                fields=["project", "state", "edit_distance", "id"],
                name="traces_by_edit",
            ),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=traces.models.indexes.CurrentIndex(
                condition=models.Q(
                    django.db.models.lookups.Exact(
                        django.db.models.expressions.CombinedExpression(
                            models.F("id"), "%%", models.Value(31)
                        ),
                        0,
                    ),
                    ("state", 1),
                ),
                fields=["project", "state", "created_at", "id", "edit_distance"],
                name="sparse_traces",
            ),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=traces.models.indexes.FacetIndex(fields=["facets"], name="traces_by_facet"),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(fields=["project", "external_id"], name="traces_by_id"),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(
                condition=models.Q(("crashed_with__gt", "")),
                fields=["project", "state", "crashed_in", "crashed_with"],
                name="crashes",
            ),
        ),
        migrations.AddConstraint(
            model_name="trace",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", 1)),
                fields=("project", "external_id"),
                name="one_current_revision",
            ),
        ),
        migrations.AddConstraint(
            model_name="sampleitem",
            constraint=models.UniqueConstraint(fields=("sample", "trace"), name="sampled_once"),
        ),
    ]
