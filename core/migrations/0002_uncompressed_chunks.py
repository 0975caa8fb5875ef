from django.db import migrations

STORE = "ALTER TABLE core_{}chunk ALTER COLUMN data SET STORAGE {}"


class Migration(migrations.Migration):
    """Winnow deflates a file's chunks itself, many times faster than PostgreSQL would."""

    dependencies = [("core", "0001_initial")]

    operations = [
        migrations.RunSQL(STORE.format(owner, "EXTERNAL"), STORE.format(owner, "EXTENDED"))
        for owner in ("import", "upload", "download")
    ]
