"""The base of Winnow's commands: results on standard output, messages on standard error, and no tracebacks."""

import argparse
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError

from core.errors import Refusal


class WinnowCommand(BaseCommand):
    requires_system_checks = []  # they would load the whole site for every command
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal) from refusal
        except ValidationError as invalid:
            raise CommandError(describe_invalid(invalid)) from invalid

    def run_from_argv(self, argv: list[str]) -> None:
        """As Django's, but a refusal is printed as it stands, without the name of an exception class before it."""
        try:
            super().run_from_argv([*argv[:2], "--traceback", *argv[2:]])
        except CommandError as error:
            self.stderr.write(str(error))
            raise SystemExit(error.returncode) from None

    @property
    def out(self) -> IO[str]:
        """Standard output without Django's wrapper, which ends every write with a newline."""
        return self.stdout._out

    def say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)


def describe_invalid(invalid: ValidationError) -> str:
    by_field = getattr(invalid, "message_dict", {"__all__": invalid.messages})
    return "\n".join(
        message if field == "__all__" else f"{field}: {message}"
        for field, messages in by_field.items()
        for message in messages
    )


def add_programme_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--programme", metavar="NAME", help="Needed only where there are several programmes.")
