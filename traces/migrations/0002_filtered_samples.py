from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="sample",
            name="is_filtered",
            field=models.BooleanField(default=False),
        ),
    ]
