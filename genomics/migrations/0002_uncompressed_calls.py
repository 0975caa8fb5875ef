from django.db import migrations


class Migration(migrations.Migration):
    """Packed calls hardly compress, and PostgreSQL would spend time on trying."""

    dependencies = [("genomics", "0001_initial")]

    operations = [
        migrations.RunSQL(
            "ALTER TABLE genomics_callblock ALTER COLUMN data SET STORAGE EXTERNAL",
            "ALTER TABLE genomics_callblock ALTER COLUMN data SET STORAGE EXTENDED",
        )
    ]
