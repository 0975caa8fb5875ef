from typing import Any

from django.core.management.base import CommandParser

from analysis.outliers.deciding import DECISIONS, decide
from analysis.outliers.finding import key_of, reviewed, waiting
from breeding.models import Plot, Trait, Trial
from core.commands import WinnowCommand, add_programme_flag
from core.lookup import by_name, default_programme
from core.models import Programme
from core.tables.writer import Rows, csv_lines

_PLACE = ("id", "trial", "plot", "rep", "row", "column", "germplasm", "trait")


class Command(WinnowCommand):
    help = "Review the possible outliers that the latest fits found."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        show = actions.add_parser("list", help="Print those that wait for a decision as CSV, the clearest first.")
        show.add_argument("--trial", metavar="NAME", help="Default: all approved trials.")
        show.add_argument("--trait", metavar="NAME")
        show.add_argument("--reviewed", action="store_true", help="Print the excluded and kept values instead.")
        add_programme_flag(show)
        for decision, help_text in DECISIONS.items():
            command = actions.add_parser(decision, help=help_text, description=help_text)
            command.add_argument("ids", nargs="+", metavar="ID", help="From the first column of the list.")
            command.add_argument("--reason", default="", required=decision == "exclude", help="Kept with the change.")
            command.add_argument(
                "--input", default="", metavar="NAME", help="Of a derived trait, the measured one meant."
            )
            add_programme_flag(command)

    def handle(self, *args: Any, **flags: Any) -> None:
        programme = default_programme(flags["programme"])
        if flags["action"] == "list":
            self.out.writelines(csv_lines(*_table(programme, flags)))
        else:
            plots = Plot.objects.filter(trial__programme=programme)
            self.say(decide(plots, flags["action"], flags["ids"], flags["reason"], flags["input"]))


def _table(programme: Programme, flags: dict[str, Any]) -> Rows:
    trials = programme.trials.filter(status=Trial.Status.APPROVED)
    if flags["trial"]:
        trials = programme.trials.filter(pk=by_name(programme.trials.all(), flags["trial"]).pk)
    trait = by_name(programme.traits.all(), flags["trait"]) if flags["trait"] else None
    if flags["reviewed"]:
        return (*_PLACE, "value", "decision", "reason"), (
            (
                *(key_of(seen), *_place(seen.plot, seen.trait)),
                _cell(seen.trait, seen.value) if seen.value is not None else seen.text,
                *(("excluded", seen.excluded_because) if seen.excluded_because else ("kept", "")),
            )
            for seen in reviewed(trials, trait)
        )
    return (*_PLACE, "value", "expected", "score", "remark"), (
        (
            *(one.key, *_place(one.plot, one.trait)),
            *(_cell(one.trait, one.value), _cell(one.trait, float(f"{one.expected:.6g}"))),
            *(round(one.score, 2), one.remark),
        )
        for one in waiting(trials, trait)
    )


def _place(plot: Plot, trait: Trait) -> tuple[Any, ...]:
    where = (plot.trial.name, plot.number, plot.rep, plot.row, plot.column)
    return *where, plot.germplasm.name, trait.name


def _cell(trait: Trait, value: float) -> str | float:
    return trait.show(value) if trait.is_date else value
