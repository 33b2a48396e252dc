"""Record that imported labels are still waiting for their piles."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0019_sketches"),
    ]

    operations = [
        migrations.AddField(
            model_name="split",
            name="owes_piles",
            field=models.BooleanField(default=False),
        ),
    ]
