from typing import Any

from django.core.management.base import CommandParser

from analysis.actors import compute_later
from analysis.engine.declaration import analyses
from analysis.engine.execution import execute
from analysis.engine.planning import request_run
from core import options
from core.commands import WinnowCommand, add_programme_flag
from core.lookup import default_programme
from core.progress import TerminalReporter
from core.terminal import print_sections


class Command(WinnowCommand):
    help = "Run an analysis, and print the run's id last."

    def add_arguments(self, parser: CommandParser) -> None:
        methods = parser.add_subparsers(dest="method", required=True)
        for analysis in analyses().values():
            command = methods.add_parser(analysis.name, help=analysis.help, description=analysis.help)
            options.add_flags(command, analysis.options)
            command.add_argument("--background", action="store_true", help="Leave the work to a worker.")
            add_programme_flag(command)

    def handle(self, *args: Any, **flags: Any) -> None:
        analysis = analyses()[flags["method"]]
        run = request_run(default_programme(flags["programme"]), analysis, options.build(analysis.options, flags))
        if run.is_finished:
            self.say("The data and settings are those of an earlier run, so its results stand.")
        elif flags["background"]:
            self.say(f"Queued as job {compute_later(run).pk}.")
        else:
            execute(run, TerminalReporter())
        if run.is_finished:
            for note in run.notes:
                self.say(f"Note: {note}")
            print_sections(analysis.headline(run), self.out)
        self.stdout.write(str(run.pk))
