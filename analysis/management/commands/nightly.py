from typing import Any

from django.core.management.base import CommandParser

from analysis.actors import update_later, update_now
from analysis.models import ModelDefinition
from core.commands import WinnowCommand
from core.errors import Refusal
from core.lookup import by_name, default_programme
from core.models import Job
from core.progress import TerminalReporter
from core.text import some


class Command(WinnowCommand):
    help = "Bring each model up to date, and publish the versions that pass their gate."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--programme", metavar="NAME", help="Only this programme's models.")
        parser.add_argument("--model", metavar="NAME", action="append", help="Only this model, even if it is paused.")
        parser.add_argument("--background", action="store_true", help="Leave the work to the workers.")

    def handle(self, *args: Any, **flags: Any) -> None:
        models = ModelDefinition.objects.select_related("programme").order_by("programme__name", "name")
        if flags["programme"] or flags["model"]:
            models = models.filter(programme=default_programme(flags["programme"]))
        chosen = [by_name(models, name) for name in flags["model"] or ()] or list(models.filter(paused=False))
        if not chosen:
            self.say("There is no model to update. Define one with `winnow model add`.")
        several_programmes = len({model.programme for model in chosen}) > 1
        failed = []
        for model in chosen:
            name = f"{model.programme}/{model}" if several_programmes else model.name
            job = update_later(model) if flags["background"] else update_now(model, TerminalReporter())
            if job.status == Job.Status.FAILED:
                failed.append(name)
            self.stdout.write(f"{name}: {'Failed. ' * (name in failed)}{job.outcome or f'Queued as job {job.pk}.'}")
        if failed:
            raise Refusal(f"Not updated: {some(failed, 20)}. Their published versions stand.")
