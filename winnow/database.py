"""Getting the database ready for a command."""

import sys

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from core.database import advisory_lock
from winnow.services import ServiceError, postgres


def prepare_database(migrate: bool = True) -> None:
    if settings.EMBEDDED_DATABASE:
        postgres.ensure_running(settings.WINNOW_HOME)
    if migrate and _is_behind():
        with advisory_lock("migrate"):
            if _is_behind():  # unless another command did it while this one waited
                print("Preparing the database ...", file=sys.stderr)
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if any(
        app in loader.migrated_apps and (app, name) not in loader.graph.nodes for app, name in loader.applied_migrations
    ):
        raise ServiceError("The database was written by a later version of Winnow than this one. Upgrade Winnow.")
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))
