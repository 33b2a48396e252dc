from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="modelcall",
            name="cost",
            field=models.DecimalField(decimal_places=8, max_digits=14, null=True),
        ),
    ]
