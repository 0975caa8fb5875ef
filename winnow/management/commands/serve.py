from typing import Any

from django.core.management.base import CommandParser

from core.accounts import reset_password
from core.commands import WinnowCommand
from core.models import User
from winnow.serving import DEFAULT_PORT, LOOPBACK, choose_port, serve


class Command(WinnowCommand):
    help = "Run the site, a worker and the scheduler, until Ctrl-C or `winnow stop`."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, metavar="N", help=f"Default: the first free one from {DEFAULT_PORT}.")
        parser.add_argument("--host", default=LOOPBACK, help="The address to listen on. Default: this machine only.")

    def handle(self, *args: Any, **flags: Any) -> None:
        host, port = flags["host"], choose_port(flags["host"], flags["port"])

        def announce() -> None:
            self.stdout.write(f"Winnow is serving at http://{host}:{port}/")
            if not User.objects.filter(is_superuser=True).exists() and not User.objects.filter(username="admin"):
                password = reset_password(User(username="admin", is_superuser=True))
                self.stdout.write(f"Sign in as admin with the password {password} (it is shown only now).")
            self.stdout.flush()

        serve(host, port, announce)
