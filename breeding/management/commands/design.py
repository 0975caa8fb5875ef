from typing import Any

from django.core.management.base import CommandParser

from breeding.trial_design import DESIGNS, create_trial
from core import options
from core.commands import WinnowCommand, add_programme_flag
from core.lookup import default_programme


class Command(WinnowCommand):
    help = "Make a draft trial with a randomised layout, from a list of lines."

    def add_arguments(self, parser: CommandParser) -> None:
        kinds = parser.add_subparsers(dest="design", required=True)
        for name, design in DESIGNS.items():
            command = kinds.add_parser(name, help=design.__doc__, description=design.__doc__)
            options.add_flags(command, design)
            add_programme_flag(command)

    def handle(self, *args: Any, **flags: Any) -> None:
        trial = create_trial(default_programme(flags["programme"]), options.build(DESIGNS[flags["design"]], flags))
        self.say(trial.notes)
        self.stdout.write(f"{trial} is stored as a draft. `winnow trial fieldbook` prints its plots.")
