from django.db import migrations

STORE = """
    ALTER TABLE genomics_callblock
    ALTER COLUMN data SET STORAGE {0}, ALTER COLUMN dosages SET STORAGE {1}, ALTER COLUMN phase SET STORAGE {1}
"""


class Migration(migrations.Migration):
    """PostgreSQL would spend time on compressing what is packed already, and cut each 2 KB block of calls in two."""

    dependencies = [("genomics", "0001_initial")]

    operations = [migrations.RunSQL(STORE.format("PLAIN", "EXTERNAL"), STORE.format("EXTENDED", "EXTENDED"))]
