from typing import Any

from django.core.management.base import CommandParser

from breeding.models import Trial
from breeding.weather.coverage import coverage_of, field_trials
from breeding.weather.fetching import EMAIL_VARIABLE, Fetcher
from breeding.weather.sections import gap_section
from breeding.weather.services import POWER, SILO, Patience
from core.commands import WinnowCommand, add_programme_flag
from core.errors import Refusal
from core.lookup import default_programme
from core.progress import Reporter
from core.tables.writer import csv_lines
from core.text import counted


class Command(WinnowCommand):
    help = "Find the gaps in field trials' weather, and fill them from SILO or NASA POWER."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add_programme_flag(actions.add_parser("check", help="Print the trials with gaps or flagged values, as CSV."))
        fetch = actions.add_parser(
            "fetch", help="Send each trial's coordinates and dates to a service for its weather."
        )
        fetch.add_argument(
            "--source",
            choices=(SILO.name, POWER.name),
            help="Default: SILO in Australia if an e-mail address is known, and else POWER.",
        )
        fetch.add_argument("--trial", action="append", default=[], metavar="NAME", help="May be repeated.")
        fetch.add_argument("--email", metavar="ADDRESS", help=f"Yours, for SILO. Default: {EMAIL_VARIABLE}.")
        fetch.add_argument(
            "--timeout", type=float, default=Patience.timeout, metavar="SECONDS", help="Default: %(default)s."
        )
        fetch.add_argument("--dry-run", action="store_true", help="Say what would be asked for, and ask nothing.")
        add_programme_flag(fetch)

    def handle(self, *args: Any, **flags: Any) -> None:
        programme = default_programme(flags["programme"])
        if flags["action"] == "check":
            section = gap_section(coverage_of(field_trials(Trial.objects.filter(programme=programme))))
            rows = ([cell if isinstance(cell, int | None) else str(cell) for cell in row] for row in section.rows)
            self.stdout.write("".join(csv_lines([column.lower() for column in section.columns], rows)))
            self.say(section.text)
            return
        if not 0 < flags["timeout"] <= 3600:
            raise Refusal("--timeout must be above 0 and at most 3600.")
        patience = Patience(timeout=flags["timeout"])
        fetcher = Fetcher(programme, flags["source"], flags["email"], dry_run=flags["dry_run"], patience=patience)
        results = []
        for result in fetcher.fetch(flags["trial"], Reporter()):
            (self.say if result.failed else self.stdout.write)(str(result))
            results.append(result)
        if not results:
            self.stdout.write("No field trial lacks weather.")
        if failures := sum(result.failed for result in results):
            raise Refusal(f"No weather was fetched for {counted(failures, 'trial')}.")
