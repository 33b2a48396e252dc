from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotate", "0003_pins_and_settling"),
    ]

    operations = [
        migrations.AddField(
            model_name="round",
            name="overlap",
            field=models.PositiveIntegerField(default=0),
        ),
    ]
