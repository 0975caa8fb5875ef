import os
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from core.commands import WinnowCommand
from core.errors import Refusal
from winnow.services import broker
from winnow.serving import leave_working_folder, worker_command


class Command(WinnowCommand):
    help = "Run a worker. It shares nothing with the others but the database and the broker."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--threads", type=int, default=2, choices=range(1, 65), metavar="N", help="Jobs at once.")

    def handle(self, *args: Any, **flags: Any) -> None:
        if not broker.is_running(settings.REDIS_URL):
            raise Refusal("No broker answers. Start `winnow serve` first, or set REDIS_URL.")
        self.say("The worker is waiting for jobs.")
        command = worker_command(flags["threads"])
        leave_working_folder()
        os.execv(command[0], command)
