from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction
from django.db.models import Count

from breeding.models import Trial
from core.commands import WinnowCommand, add_programme_flag
from core.lookup import by_name, default_programme
from core.tables.writer import csv_lines

NEW_STATUS = {"approve": Trial.Status.APPROVED, "exclude": Trial.Status.EXCLUDED}


class Command(WinnowCommand):
    help = "List trials, approve them for analysis, or exclude them from it."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add_programme_flag(actions.add_parser("list", help="Print the trials as CSV."))
        for action, help_text in (("approve", "Let models use these trials."), ("exclude", "Keep these trials out.")):
            command = actions.add_parser(action, help=help_text)
            command.add_argument("names", nargs="+", metavar="NAME")
            add_programme_flag(command)

    @transaction.atomic
    def handle(self, *args: Any, **flags: Any) -> None:
        trials = Trial.objects.filter(programme=default_programme(flags["programme"]))
        if flags["action"] == "list":
            rows = trials.values_list("name", "location__name", "year", "status", Count("plots")).order_by("name")
            self.stdout.write("".join(csv_lines(("trial", "location", "year", "status", "plots"), rows)))
            return
        for trial in [by_name(trials, name) for name in flags["names"]]:
            trial.status = NEW_STATUS[flags["action"]]
            trial.save(update_fields=["status"])
            self.say(f"{trial} is {trial.status}.")
