from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("taxonomy", "0001_initial")]

    operations = [
        migrations.DeleteModel(name="ProposedGroup"),
        migrations.DeleteModel(name="Proposal"),
    ]
