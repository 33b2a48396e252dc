import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotate", "0002_initial"),
        ("core", "0003_claims_and_caps"),
    ]

    operations = [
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
            name="pin",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="noterevision",
            name="pin",
            field=models.JSONField(default=dict),
        ),
        migrations.AlterField(
            model_name="note",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("fault", "Something went wrong"),
                    ("fine", "Nothing wrong"),
                    ("later", "Left for later"),
                    ("undone", "Undone"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="noterevision",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("fault", "Something went wrong"),
                    ("fine", "Nothing wrong"),
                    ("later", "Left for later"),
                    ("undone", "Undone"),
                ],
                max_length=10,
            ),
        ),
    ]
