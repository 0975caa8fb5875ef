from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from core import options
from core.commands import WinnowCommand, add_programme_flag
from core.importing import IMPORTERS, Load, load_files
from core.lookup import programme_to_load_into
from core.progress import TerminalReporter


class Command(WinnowCommand):
    help = "Load files: all of them, or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        kinds = parser.add_subparsers(dest="kind", required=True)
        for kind in IMPORTERS.values():
            command = kinds.add_parser(kind.kind, help=kind.help, description=kind.help)
            command.add_argument("files", nargs="+", type=Path, metavar="FILE")
            command.add_argument("--dry-run", action="store_true", help="Report what would happen and store nothing.")
            options.add_flags(command, kind.options)
            add_programme_flag(command)

    def handle(self, *args: Any, **flags: Any) -> None:
        chosen = options.build(IMPORTERS[flags["kind"]].options, flags)
        with transaction.atomic():  # a programme made for this load goes if the load does
            programme = programme_to_load_into(flags["programme"], chosen.create_missing)
            loads = load_files(programme, flags["kind"], flags["files"], chosen, reporter=TerminalReporter())
            transaction.set_rollback(flags["dry_run"])
        for load in loads:
            self.report(load)
        if flags["dry_run"]:
            self.stdout.write("Dry run: nothing was stored.")
        elif stored := [str(load.record.pk) for load in loads if load.changes_anything]:
            self.stdout.write(f"Stored in {programme} as import {', '.join(stored)}.")
        else:
            self.stdout.write("Nothing changed.")

    def report(self, load: Load) -> None:
        for note in load.notes:
            self.say(f"{load.source.name}: {note}")
        for warning in load.warnings:
            self.say(f"{load.source.name}: warning: {warning}")
        for skipped in load.skipped():
            self.say(f"skipped: {skipped}")
        for state, counts in load.counts().items():
            listed = ", ".join(f"{name} {number:,}" for name, number in counts.items())
            self.stdout.write(f"{load.source.name}: {state}: {listed}")
        if load.problems:
            self.stdout.write(f"{load.source.name}: skipped: rows {len(load.bad_rows):,}")
