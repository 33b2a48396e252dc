from django.db import migrations, models

import traces.models.indexes


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0003_claims_and_caps"),
        ("traces", "0004_search_index"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="trace",
            name="traces_in_order",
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
            index=models.Index(
                condition=models.Q(("state", 1)),
                fields=["project", "state", "created_at"],
                name="traces_by_date",
            ),
        ),
    ]
