from typing import Any

from django.core.management.base import CommandParser

from core.commands import WinnowCommand, add_programme_flag
from core.errors import Refusal
from core.lookup import default_programme
from core.search import search
from core.terminal import print_sections


class Command(WinnowCommand):
    help = "Find lines, trials, traits, plots, samples, markers, lists, imports, runs and models by name."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("text", nargs="+", metavar="TEXT")
        add_programme_flag(parser)

    def handle(self, *args: Any, **flags: Any) -> None:
        programme, text = default_programme(flags["programme"]), " ".join(flags["text"])
        sections = search(text, lambda model: model.objects.filter(**{model.programme_path: programme}))
        if not sections:
            raise Refusal(f'Nothing in {programme} matches "{text}".')
        print_sections(sections, self.out)
