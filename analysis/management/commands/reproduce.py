from typing import Any

from django.core.management.base import CommandParser

from analysis.engine.execution import differences
from analysis.lookup import finished_run
from core.commands import WinnowCommand, add_programme_flag
from core.errors import Refusal
from core.progress import TerminalReporter
from core.text import some


class Command(WinnowCommand):
    help = "Compute a run again from its snapshots, and confirm that every number is the same."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("run", metavar="RUN", help="A run's id, or a method's name for its latest run.")
        add_programme_flag(parser)

    def handle(self, *args: Any, **flags: Any) -> None:
        run = finished_run(flags["run"], flags["programme"])
        if differing := differences(run, TerminalReporter()):
            software = ", ".join(f"{name} {version}" for name, version in differing[0].software.items())
            raise Refusal(
                f"Run {run.pk} was not reproduced exactly. These stages differ: {some(differing)}. It was computed "
                f"with {software}; other versions or another kind of processor round differently."
            )
        self.stdout.write(f"Run {run.pk} is reproduced exactly.")
