import django.db.models.deletion
from django.db import migrations, models

import core.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0002_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="measurement",
            name="cost",
            field=models.DecimalField(decimal_places=8, default=0, max_digits=14, null=True),
        ),
        migrations.AddField(
            model_name="measurement",
            name="input_tokens",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="measurement",
            name="output_tokens",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="verdict",
            name="in_scope",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="verdict",
            name="parts",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="verdict",
            name="quote_is_invented",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="evaluatorversion",
            name="kind",
            field=models.CharField(
                choices=[
                    ("judge", "Model judge"),
                    ("check", "Code check"),
                    ("pipeline", "Pipeline"),
                    ("imported", "Imported verdicts"),
                    ("command", "Own command"),
                ],
                max_length=10,
            ),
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
                (
                    "follows",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suggestions",
                        to="calibration.evaluatorversion",
                    ),
                ),
            ],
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
    ]
