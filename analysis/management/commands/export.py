from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.engine.declaration import analyses
from analysis.lookup import finished_run, list_version
from core.commands import WinnowCommand, add_programme_flag
from core.errors import Refusal
from core.exporting import exporters
from core.lookup import by_name, default_programme
from core.tables.writer import Rows, csv_lines, write_table
from genomics.exports import dosage_table


class Command(WinnowCommand):
    help = "Print a table as CSV, or write it to a CSV or xlsx file."

    def add_arguments(self, parser: CommandParser) -> None:
        kinds = parser.add_subparsers(dest="kind", required=True)
        run = kinds.add_parser("run", help="A result table of a run.")
        run.add_argument("run", metavar="ID|METHOD", help="A method's name means its latest finished run.")
        run.add_argument("table", metavar="TABLE")
        selection = kinds.add_parser("selection", help="A selection list.")
        selection.add_argument("name", metavar="NAME")
        selection.add_argument("--version", dest="number", type=int, metavar="N", help="Default: the current one.")
        data = [kinds.add_parser(name, help=own.help.replace("%", "%%")) for name, own in exporters().items()]
        genotypes = kinds.add_parser("genotypes", help="A panel's calls, a row for each sample.")
        genotypes.add_argument("--panel", metavar="NAME", help="Needed only where there are several.")
        genotypes.add_argument("--format", choices=["dosage"], default="dosage", help="Copies of the ALT allele.")
        for command in (run, selection, genotypes, *data):
            command.add_argument("--output", type=Path, metavar="FILE", help="A .csv or .xlsx file to write.")
            add_programme_flag(command)

    def handle(self, *args: Any, **flags: Any) -> None:
        if flags["output"]:
            write_table(flags["output"], *self.table(flags))
        else:
            self.out.writelines(csv_lines(*self.table(flags)))

    def table(self, flags: dict[str, Any]) -> Rows:
        if flags["kind"] == "run":
            run = finished_run(flags["run"], flags["programme"])
            if run.method not in analyses():
                raise Refusal(f"Run {run.pk} is a stage of an analysis. Export the analysis that rests on it.")
            table = analyses()[run.method].table(flags["table"])
            return table.columns, table.rows(run)
        programme = default_programme(flags["programme"])
        if flags["kind"] == "selection":
            return list_version(by_name(programme.selection_lists.all(), flags["name"]), flags["number"]).table()
        if flags["kind"] == "genotypes":
            self.say("Dosages count each marker's ALT allele, or the allele that its dosage table counted.")
            return dosage_table(by_name(programme.panels.all(), flags["panel"]))
        return exporters()[flags["kind"]].whole(programme)
