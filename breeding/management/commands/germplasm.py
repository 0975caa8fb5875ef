from typing import Any

from django.core.management.base import CommandParser

from breeding.lines import reports
from breeding.lines.evidence import compared, likely_duplicates
from breeding.lines.finding import line_namer, lines_called
from breeding.lines.listing import add_lines, remove_lines
from breeding.lines.merging import carried, describe_merge, merge_lines, plan_merge, reverse_merge
from breeding.lines.tree import ancestor_tree
from breeding.models import Merge, Synonym, Trait
from core.commands import WinnowCommand, add_programme_flag
from core.errors import Refusal
from core.loading import importing_into
from core.lookup import by_name, default_programme
from core.models import Programme
from core.sections import shown
from core.tables.writer import csv_lines
from core.terminal import print_sections
from core.text import tidy


class Command(WinnowCommand):
    help = "Show a line, give it synonyms, find and merge duplicates, or change a list."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, help_text: str, *arguments: str, several: str = "") -> CommandParser:
            command = actions.add_parser(name, help=help_text, description=help_text)
            for argument in arguments:
                command.add_argument(argument, metavar=argument.upper())
            if several:
                command.add_argument("names", nargs="+", metavar=several)
            add_programme_flag(command)
            return command

        show = action("show", "Print everything known of a line.", "line")
        show.add_argument("--trait", metavar="NAME", help="The trait whose GEBVs and BLUEs in each trial are shown.")
        synonyms = action("synonyms", "Give a line further names.", "line", several="SYNONYM")
        members = action("list", "Add lines to a list, which is made if the name is new.", "list", several="LINE")
        for command in (synonyms, members):
            command.add_argument("--remove", action="store_true", help="Take them away instead.")
        action("duplicates", "Print the pairs of lines with alike names, and the evidence, as CSV.")
        merge = action("merge", "Merge the first line into the second.", "duplicate", "kept")
        merge.add_argument("--reason", default="", help="Why they are one line.")
        merge.add_argument("--dry-run", action="store_true", help="Say what would happen, and change nothing.")
        action("unmerge", "Reverse the merge of this line into another.", "duplicate")

    def handle(self, *args: Any, **flags: Any) -> None:
        getattr(self, f"_{flags['action']}")(default_programme(flags["programme"]), flags)

    def _show(self, programme: Programme, flags: dict[str, Any]) -> None:
        [line] = lines_called(programme, [flags["line"]])
        trait = flags["trait"] and by_name(Trait.objects.filter(programme=programme), flags["trait"])
        sections = reports.records(line, {"trait": str(trait.pk)} if trait else {})
        for chooser in filter(None, (section.chooser for section in sections)):
            if trait and chooser.chosen != trait.pk:
                raise Refusal(f"{line} has no results for {trait}.")
        facts = [f"{label}: {shown(value)}" for label, value in reports.summary(line).facts]
        tree = ancestor_tree(line)
        drawn = tree.as_text() if tree.parents else []
        self.stdout.write("\n".join([line.name, *facts, "", reports.pedigree(line).text, *drawn, "", ""]))
        print_sections([section for section in sections if section.rows], self.out)

    def _synonyms(self, programme: Programme, flags: dict[str, Any]) -> None:
        with importing_into(programme):
            [line], line_of = lines_called(programme, [flags["line"]]), line_namer(programme)
            for name in dict.fromkeys(map(tidy, flags["names"])):
                if flags["remove"]:
                    by_name(line.synonyms.all(), name).delete()
                elif not (owner := line_of(name)):
                    synonym = Synonym(programme=programme, germplasm=line, name=name)
                    synonym.full_clean()
                    synonym.save()
                elif owner != line.name:
                    raise Refusal(f"{name} is already a name of {owner}. If the two are one line, merge them.")
        self.stdout.write(f"The synonyms of {line}: {', '.join(map(str, line.synonyms.all())) or 'none'}.")

    def _list(self, programme: Programme, flags: dict[str, Any]) -> None:
        act = remove_lines if flags["remove"] else add_lines
        self.stdout.write(act(programme, flags["list"], lines_called(programme, flags["names"]))[1])

    def _duplicates(self, programme: Programme, flags: dict[str, Any]) -> None:
        found = likely_duplicates(programme)
        rows = (
            (pair.fuller.name, pair.other.name, how, *pair.holds, " ".join(pair.supporting), " ".join(pair.against))
            for pair, (_, how) in zip(compared([ids for ids, _ in found]), found, strict=True)
        )
        header = ("germplasm", "other", "names_differ_in", "germplasm_has", "other_has", "for", "against")
        self.out.writelines(csv_lines(header, rows))

    def _merge(self, programme: Programme, flags: dict[str, Any]) -> None:
        [duplicate], [kept] = (lines_called(programme, [flags[role]]) for role in ("duplicate", "kept"))
        plan = plan_merge(duplicate, kept)
        for warning in (*compared([(duplicate.pk, kept.pk)])[0].against, *plan.notes):
            self.say(f"warning: {warning}")
        if flags["dry_run"]:
            self.stdout.write(f"Dry run: {kept} would take over {carried(plan.steps)} from {duplicate}.")
        else:
            self.stdout.write(describe_merge(merge_lines(duplicate, kept, tidy(flags["reason"]))))

    def _unmerge(self, programme: Programme, flags: dict[str, Any]) -> None:
        merge = Merge.objects.filter(programme=programme, duplicate__name=tidy(flags["duplicate"])).first()
        if merge is None:
            raise Refusal(f'No line called "{flags["duplicate"]}" has been merged into another.')
        self.stdout.write(reverse_merge(merge))
