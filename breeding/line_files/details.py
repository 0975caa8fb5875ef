"""What a file says of each line, apart from its names and parents: stage, attributes, passport and written pedigree."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from breeding.lines.facts import Detail
from breeding.models import Germplasm
from breeding.names import respellings
from core.importing import Load
from core.text import some

NOUNS = {"stage": "stages", "pedigree": "written pedigrees", "attributes": "attributes", "passport": "passport values"}
"""What the values of each field are counted as."""


class _Cell(NamedTuple):
    value: str
    row: int
    heading: str


class Details:
    def __init__(self, load: Load, overwrite: bool) -> None:
        self._load, self._overwrite = load, overwrite
        self._cells: dict[tuple[str, Detail], list[_Cell]] = defaultdict(list)
        self.stored = {line.name: line for line in Germplasm.objects.filter(programme=load.programme).order_by()}

    def add(self, name: str, detail: Detail, value: str, row: int, heading: str) -> None:
        if value:
            self._cells[name, detail].append(_Cell(value, row, heading))

    def check(self) -> None:
        """Report rows that disagree with each other, or with what is stored."""
        self._warn_of_spellings()
        for (name, detail), cells in self._cells.items():
            before = detail.of(self.stored[name]) if name in self.stored else ""
            rows = {cell.value: cell.row for cell in cells}
            for value, row, heading in cells:
                if other := next((there for theirs, there in rows.items() if theirs != value), None):
                    self._load.problem(f"{name} has another {detail} in row {other}", row, heading)
                elif before and before != value and not self._overwrite:
                    cause = f'the stored {detail} of {name} is "{before}", not "{value}"; --overwrite would replace it'
                    self._load.problem(cause, row, heading)

    def store(self, ids: Mapping[str, int]) -> None:
        """New lines get their details by an update too, so that an undo takes them off a line that has to stay."""
        load, bad_rows, changed = self._load, self._load.bad_rows, {}
        for (name, detail), cells in self._cells.items():
            if not (value := next((cell.value for cell in cells if cell.row not in bad_rows), "")):
                continue
            if name not in self.stored:
                self.stored[name] = Germplasm(pk=ids[name], programme_id=load.programme.pk, name=name)
            line = self.stored[name]
            before = detail.of(line)
            (load.unchanged if before == value else load.changed if before else load.added)[NOUNS[detail.field]] += 1
            if before != value:
                detail.set(line, value)
                changed[name] = line
        Germplasm.objects.bulk_create(
            changed.values(), 2000, update_conflicts=True, unique_fields=["id"], update_fields=list(NOUNS)
        )

    def _warn_of_spellings(self) -> None:
        """Lines are grouped by these values, so a stray spelling would make a group of its own."""
        written: dict[Detail, list[str]] = defaultdict(list)
        for (_, detail), cells in self._cells.items():
            if detail.field in ("stage", "attributes"):
                written[detail] += [cell.value for cell in cells]
        for detail, values in written.items():
            if strays := respellings(values, {detail.of(line) for line in self.stored.values()}):
                listed = some(f'"{stray}" and "{usual}"' for stray, usual in strays.items())
                self._load.warnings.append(f"These values of {detail} are alike, and are kept apart: {listed}.")
