from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from analysis.lookup import list_version
from analysis.models import SelectionList
from analysis.publishing.publication import refresh_lists
from analysis.reports.versions import entries_table
from core.commands import WinnowCommand, add_programme_flag
from core.field_flags import add_field_flags, save_with_flags
from core.lookup import by_name, default_programme
from core.terminal import print_sections


class Command(WinnowCommand):
    help = "Define the selection lists that get a new version at each publication, or show one."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="Define a list.")
        change = actions.add_parser("set", help="Change a list's criteria, which makes a new version.")
        show = actions.add_parser("show", help="Print a list.")
        show.add_argument("--version", dest="number", type=int, metavar="N", help="Default: the current one.")
        for command in (add, change):
            command.add_argument("--model", metavar="NAME", help="Needed only where there are several.")
            add_field_flags(command, SelectionList)
        for command in (add, change, show):
            command.add_argument("name", metavar="NAME")
            add_programme_flag(command)

    @transaction.atomic
    def handle(self, *args: Any, **flags: Any) -> None:
        programme, is_new = default_programme(flags["programme"]), flags["action"] == "add"
        lists = programme.selection_lists.all()
        selection = SelectionList(programme=programme, name=flags["name"]) if is_new else by_name(lists, flags["name"])
        if flags["action"] == "show":
            print_sections([entries_table(list_version(selection, flags["number"]))], self.out)
            return
        if is_new or flags["model"]:
            selection.model = by_name(programme.models.all(), flags["model"])
        save_with_flags(selection, flags)
        refresh_lists(selection.model)
        self.stdout.write(f"The list {selection} is saved. It follows the published version of {selection.model}.")
