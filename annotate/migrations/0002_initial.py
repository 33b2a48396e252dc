import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("annotate", "0001_initial"),
        ("core", "0001_initial"),
        ("traces", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="reader",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.member"
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="trace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="traces.trace"
            ),
        ),
        migrations.AddField(
            model_name="note",
            name="author",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.author"
            ),
        ),
        migrations.AddField(
            model_name="note",
            name="overruled_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="core.member",
            ),
        ),
        migrations.AddField(
            model_name="note",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.project"
            ),
        ),
        migrations.AddField(
            model_name="note",
            name="trace",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="traces.trace",
            ),
        ),
        migrations.AddField(
            model_name="noterevision",
            name="note",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="history",
                to="annotate.note",
            ),
        ),
        migrations.AddField(
            model_name="noterevision",
            name="saved_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.member"
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.project"
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="sample",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="traces.sample"
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="started_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.member"
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="annotate.round",
            ),
        ),
        migrations.AddField(
            model_name="suggestednote",
            name="trace",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="traces.trace",
            ),
        ),
        migrations.AddConstraint(
            model_name="note",
            constraint=models.UniqueConstraint(
                fields=("trace", "author"), name="one_note_per_reader"
            ),
        ),
        migrations.AddConstraint(
            model_name="noterevision",
            constraint=models.UniqueConstraint(
                fields=("note", "number"), name="note_revisions_in_line"
            ),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="round_numbers"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                fields=("round", "trace", "reader"), name="assigned_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="suggestednote",
            constraint=models.UniqueConstraint(
                fields=("trace", "model"), name="one_suggestion_per_model"
            ),
        ),
    ]
