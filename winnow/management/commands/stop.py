from typing import Any

from django.conf import settings

from core.commands import WinnowCommand
from winnow.services import postgres
from winnow.services.supervisor import stop_supervisor


class Command(WinnowCommand):
    help = "Stop `winnow serve` and the embedded database. Any later command starts the database again."

    def handle(self, *args: Any, **flags: Any) -> None:
        home = settings.WINNOW_HOME
        stopped = [
            name for name, stop in (("the site", stop_supervisor), ("the database", postgres.stop)) if stop(home)
        ]
        self.say(f"Stopped {' and '.join(stopped)}." if stopped else "Nothing was running.")
