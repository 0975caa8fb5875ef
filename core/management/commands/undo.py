from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from core.commands import WinnowCommand, add_programme_flag
from core.lookup import find_import
from core.progress import TerminalReporter
from core.undo.reversal import undo_import


class Command(WinnowCommand):
    help = "Undo an import, or say what later work depends on it. `winnow export imports` lists them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("record", metavar="IMPORT", help="Its number, or its file's name.")
        parser.add_argument("--discard-edits", action="store_true", help="Also undo later edits to its rows.")
        parser.add_argument("--dry-run", action="store_true", help="Report what would happen and change nothing.")
        add_programme_flag(parser)

    def handle(self, *args: Any, **flags: Any) -> None:
        record = find_import(flags["record"], flags["programme"])
        with transaction.atomic():
            report = undo_import(record, discard_edits=flags["discard_edits"], reporter=TerminalReporter())
            transaction.set_rollback(flags["dry_run"])
        self.stdout.write("\n".join([*report, "Dry run: nothing changed." if flags["dry_run"] else f"Undid {record}."]))
