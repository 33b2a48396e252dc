import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("calibration", "0001_initial"),
        ("core", "0001_initial"),
        ("taxonomy", "0001_initial"),
        ("traces", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="evaluator",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.project"
            ),
        ),
        migrations.AddField(
            model_name="evaluatorversion",
            name="evaluator",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="versions",
                to="calibration.evaluator",
            ),
        ),
        migrations.AddField(
            model_name="evaluatorversion",
            name="written_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.member"
            ),
        ),
        migrations.AddField(
            model_name="label",
            name="author",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.author"
            ),
        ),
        migrations.AddField(
            model_name="label",
            name="trace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="traces.trace"
            ),
        ),
        migrations.AddField(
            model_name="labelrequest",
            name="labeller",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.member"
            ),
        ),
        migrations.AddField(
            model_name="labelrequest",
            name="trace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="traces.trace"
            ),
        ),
        migrations.AddField(
            model_name="labelrevision",
            name="label",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="history",
                to="calibration.label",
            ),
        ),
        migrations.AddField(
            model_name="labelrevision",
            name="saved_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.member"
            ),
        ),
        migrations.AddField(
            model_name="measurement",
            name="labels",
            field=models.ManyToManyField(related_name="+", to="calibration.labelrevision"),
        ),
        migrations.AddField(
            model_name="measurement",
            name="run_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.member"
            ),
        ),
        migrations.AddField(
            model_name="measurement",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="measurements",
                to="calibration.evaluatorversion",
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="mode",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="taxonomy.mode",
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.project"
            ),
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
            model_name="pilemember",
            name="question",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="calibration.question",
            ),
        ),
        migrations.AddField(
            model_name="labelrequest",
            name="question",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="requests",
                to="calibration.question",
            ),
        ),
        migrations.AddField(
            model_name="label",
            name="question",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="labels",
                to="calibration.question",
            ),
        ),
        migrations.AddField(
            model_name="evaluator",
            name="question",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="evaluators",
                to="calibration.question",
            ),
        ),
        migrations.AddField(
            model_name="retirement",
            name="by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.member"
            ),
        ),
        migrations.AddField(
            model_name="retirement",
            name="question",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="retirements",
                to="calibration.question",
            ),
        ),
        migrations.AddField(
            model_name="reveal",
            name="by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.member"
            ),
        ),
        migrations.AddField(
            model_name="reveal",
            name="measurement",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="reveal",
                to="calibration.measurement",
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.member"
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="correction",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="calibration.labelrevision",
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="label",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="calibration.labelrevision",
            ),
        ),
        migrations.AddField(
            model_name="split",
            name="question",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="calibration.question",
            ),
        ),
        migrations.AddField(
            model_name="split",
            name="split_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.member"
            ),
        ),
        migrations.AddField(
            model_name="suggestion",
            name="follows",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="suggestions",
                to="calibration.evaluatorversion",
            ),
        ),
        migrations.AddField(
            model_name="evaluatorversion",
            name="suggestion",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="calibration.suggestion",
            ),
        ),
        migrations.AddField(
            model_name="verdict",
            name="call",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="core.modelcall",
            ),
        ),
        migrations.AddField(
            model_name="verdict",
            name="trace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="traces.trace"
            ),
        ),
        migrations.AddField(
            model_name="verdict",
            name="version",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="verdicts",
                to="calibration.evaluatorversion",
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="verdict",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="reviews",
                to="calibration.verdict",
            ),
        ),
        migrations.AddField(
            model_name="wording",
            name="question",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="wordings",
                to="calibration.question",
            ),
        ),
        migrations.AddField(
            model_name="wording",
            name="written_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="core.member"
            ),
        ),
        migrations.AddField(
            model_name="measurement",
            name="wording",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="calibration.wording",
            ),
        ),
        migrations.AddField(
            model_name="labelrevision",
            name="wording",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="calibration.wording",
            ),
        ),
        migrations.AddField(
            model_name="label",
            name="wording",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="calibration.wording",
            ),
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="question_names"),
        ),
        migrations.AddConstraint(
            model_name="pilemember",
            constraint=models.UniqueConstraint(
                fields=("question", "external_id"), name="one_pile_per_trace"
            ),
        ),
        migrations.AddConstraint(
            model_name="pilemember",
            constraint=models.CheckConstraint(
                condition=models.Q(("pile__in", ["build", "sealed"])), name="known_pile"
            ),
        ),
        migrations.AddConstraint(
            model_name="labelrequest",
            constraint=models.UniqueConstraint(
                fields=("question", "labeller", "trace"), name="asked_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="evaluator",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="evaluator_names"),
        ),
        migrations.AddConstraint(
            model_name="evaluatorversion",
            constraint=models.UniqueConstraint(
                fields=("evaluator", "number"), name="versions_in_line"
            ),
        ),
        migrations.AddIndex(
            model_name="verdict",
            index=models.Index(fields=["version", "outcome", "trace"], name="verdicts_by_outcome"),
        ),
        migrations.AddConstraint(
            model_name="verdict",
            constraint=models.UniqueConstraint(fields=("version", "trace"), name="judged_once"),
        ),
        migrations.AddConstraint(
            model_name="wording",
            constraint=models.UniqueConstraint(
                fields=("question", "number"), name="wordings_in_line"
            ),
        ),
        migrations.AddConstraint(
            model_name="labelrevision",
            constraint=models.UniqueConstraint(
                fields=("label", "number"), name="label_revisions_in_line"
            ),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(
                fields=("question", "trace", "author"), name="one_label_per_labeller"
            ),
        ),
    ]
