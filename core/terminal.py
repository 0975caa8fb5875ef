"""A report's tables on the terminal."""

from collections.abc import Iterable
from typing import IO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from core.sections import Section, shown


def print_sections(sections: Iterable[Section], file: IO[str]) -> None:
    console = Console(file=file, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 160  # names must not be folded to fit a screen that is not there
    for section in sections:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for column, numeric in zip(section.columns, section.numeric, strict=True):
            table.add_column(column, justify="right" if numeric else "left", overflow="fold")
        for row in section.rows:
            table.add_row(*map(shown, row))
        console.print(Text(section.title, style="bold"), *filter(None, [section.text]), sep="\n", soft_wrap=True)
        console.print(table)
