"""Starting many tests from the same stored data, which are built once in each process and then copied in."""

from django.apps import apps
from django.db import connection

from core.access import Scoped

_copies = {}


def prepare(name, build):
    """Within a test's transaction, leave the database as `build` does, and return what it returned the first time."""
    if name not in _copies:
        built = build()
        _copies[name] = built, {table: _read(table) for table in _tables()}
        return built
    built, contents = _copies[name]
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # no triggers: the log is copied too
        for table, data in contents.items():
            cursor.execute(f"DELETE FROM {table}")
            with cursor.copy(f"COPY {table} FROM STDIN (FORMAT binary)") as copy:
                copy.write(data)
        cursor.execute("SET LOCAL session_replication_role = origin")
        cursor.execute(f"ANALYZE {', '.join(contents)}")  # the statistics are of other tests' rows, long rolled back
    return built


def _tables():
    own = {model._meta.app_label for model in apps.get_models() if issubclass(model, Scoped)}
    return {
        model._meta.db_table for model in apps.get_models(include_auto_created=True) if model._meta.app_label in own
    }


def _read(table):
    with connection.cursor() as cursor, cursor.copy(f"COPY {table} TO STDOUT (FORMAT binary)") as copy:
        return b"".join(copy)
