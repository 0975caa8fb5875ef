from typing import Any

from breeding.models import Trait
from breeding.models.traits import Collapse, Direction
from core.importing import Load, TableOptions, importer
from core.models.fields import NAME_LENGTH
from core.tables.columns import MappedTable, read_mapped
from core.tables.numbers import NotANumber, decimal_marks, is_missing, parse_number
from core.tables.reader import Row

ROLES = {
    "name": ("name", "trait", "traitname", "variable"),
    "description": ("description", "details"),
    "unit": ("unit", "units"),
    "minimum": ("minimum", "min"),
    "maximum": ("maximum", "max"),
    "direction": ("direction",),
    "collapse": ("collapse",),
}
CHOICES = {
    "direction": {"high": "higher", "low": "lower"} | {value: value for value in Direction.values},
    "collapse": {value: value for value in Collapse.values},
}
LIMITS = ("minimum", "maximum")


@importer("traits", TableOptions)
def load_traits(load: Load, options: TableOptions) -> None:
    """Traits, from a table with a name column and any of description, unit, minimum, maximum, direction, collapse."""
    mapped = read_mapped(load.source, ROLES, ["name"], options.column)
    load.notes.append(f"Read {mapped.describe()}.")
    rows = list(mapped.table)
    if not rows:
        raise load.source.refuse("there are no rows below the header", mapped.table.header_row)
    marks = decimal_marks(mapped.cell(row.cells, limit) for row in rows for limit in LIMITS)
    stored = {trait.name.lower(): trait for trait in Trait.objects.filter(programme=load.programme)}
    first_seen: dict[str, tuple[int, dict[str, Any]]] = {}
    pending = []
    for row in rows:
        name, details = mapped.cell(row.cells, "name"), _details(load, mapped, row, marks)
        first_row, first_details = first_seen.setdefault(name.lower(), (row.number, details))
        if row.fault or not 0 < len(name) <= NAME_LENGTH:
            load.problem(row.fault or f"a name needs 1 to {NAME_LENGTH} characters", row.number, mapped.heading("name"))
        elif first_details != details:
            load.problem(f"{name} is described differently in row {first_row}", row.number, mapped.heading("name"))
        elif first_row == row.number:
            trait = stored.get(name.lower()) or Trait(programme=load.programme, name=name, source=load.record)
            pending.append((row.number, trait, _apply(load, mapped, row.number, trait, details, options.overwrite)))
    load.settle()
    bad_rows = load.bad_rows
    for number, trait, changed in pending:
        if number not in bad_rows:
            (load.added if trait.pk is None else load.changed if changed else load.unchanged)["traits"] += 1
            trait.save()


def _details(load: Load, mapped: MappedTable, row: Row, marks: set[str]) -> dict[str, Any]:
    details: dict[str, Any] = {}
    for role in mapped.places:
        text = mapped.cell(row.cells, role)
        if role == "name" or is_missing(text):
            continue
        try:
            details[role] = parse_number(text, marks) if role in LIMITS else text
        except NotANumber as error:
            load.problem(str(error), row.number, mapped.heading(role))
        if role in CHOICES:
            details[role] = CHOICES[role].get(text.lower())
            if not details[role]:
                load.problem(f'"{text}" is not one of {", ".join(CHOICES[role])}', row.number, mapped.heading(role))
        elif role == "unit" and len(text) > NAME_LENGTH:
            load.problem(f"a unit may have {NAME_LENGTH} characters", row.number, mapped.heading(role))
    return details


def _apply(load: Load, mapped: MappedTable, row: int, trait: Trait, details: dict[str, Any], overwrite: bool) -> bool:
    """Set the trait's fields, and say whether any changed. A field that still has its default is free to fill."""
    changes = {field: value for field, value in details.items() if getattr(trait, field) != value}
    for field, value in changes.items():
        before = getattr(trait, field)
        if before != getattr(Trait(), field) and not overwrite:
            cause = f'the stored {field} of {trait} is "{before}"; --overwrite would replace it'
            load.problem(cause, row, mapped.heading(field))
        setattr(trait, field, value)
    if trait.minimum is not None and trait.maximum is not None and trait.minimum > trait.maximum:
        cause = f"the minimum ({trait.minimum:g}) is above the maximum ({trait.maximum:g})"
        load.problem(cause, row, mapped.heading("minimum" if "minimum" in details else "maximum"))
    return bool(changes)
