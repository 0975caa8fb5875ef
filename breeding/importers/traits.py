import math
from typing import Any

from django.db.models import Q

from breeding.models import Observation, Trait
from breeding.models.traits import Collapse, Direction
from core.importing import Load, NumberOptions, importer
from core.models.fields import NAME_LENGTH
from core.tables.columns import MappedTable, read_mapped
from core.tables.numbers import NotANumber, is_unnamed, marks_in_file, parse_number
from core.tables.reader import Row
from core.text import counted, fold, some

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
    "direction": {
        **dict.fromkeys(("higher", "high", "higherisbetter", "max", "increase"), Direction.HIGHER.value),
        **dict.fromkeys(("lower", "low", "lowerisbetter", "min", "decrease"), Direction.LOWER.value),
    },
    "collapse": {value: value for value in Collapse.values}
    | {"average": "mean", "minimum": "min", "maximum": "max", "latest": "last"},
}
LIMITS = ("minimum", "maximum")


@importer("traits", NumberOptions)
def load_traits(load: Load, options: NumberOptions) -> None:
    """Traits, from a table with a name column and any of description, unit, minimum, maximum, direction, collapse."""
    mapped = read_mapped(load.source, ROLES, ["name"], options.column)
    load.notes.append(f"Read {mapped.describe()}.")
    if unread := mapped.other_headings():
        load.warnings.append(f"Not read: {some(unread, 20)}. The columns of a trait are {', '.join(ROLES)}.")
    stored = {trait.name.lower(): trait for trait in Trait.objects.filter(programme=load.programme)}
    described = [role for role in ROLES if role not in ("name", *LIMITS)]
    rows = load.read_body(mapped, "name", lambda row: any(mapped.cell(row.cells, role) for role in described)).rows
    limits = (mapped.cell(row.cells, limit) for row in rows for limit in LIMITS)
    marks = options.decimal_marks or marks_in_file(limits, mapped.table.separator)
    first_seen: dict[str, tuple[int, dict[str, Any]]] = {}
    pending = []
    for row in rows:
        name, details = mapped.cell(row.cells, "name"), _details(load, mapped, row, marks)
        first_row, first_details = first_seen.setdefault(name.lower(), (row.number, details))
        if not 0 < len(name) <= NAME_LENGTH:
            load.problem(f"a name needs 1 to {NAME_LENGTH} characters", row.number, mapped.heading("name"))
        elif first_details != details:
            for here, there in ((row.number, first_row), (first_row, row.number)):
                load.problem(f"{name} is described differently in row {there}", here, mapped.heading("name"))
        elif first_row == row.number:
            trait = stored.get(name.lower()) or Trait(programme=load.programme, name=name, source=load.record)
            pending.append((row.number, trait, _apply(load, mapped, row.number, trait, details, options.overwrite)))
    load.settle()
    bad_rows = load.bad_rows
    for number, trait, changed in pending:
        if number not in bad_rows:
            (load.added if trait.pk is None else load.changed if changed else load.unchanged)["traits"] += 1
            trait.source = load.record if changed else trait.source
            trait.save()
            _warn_of_values_outside(load, trait)


def _warn_of_values_outside(load: Load, trait: Trait) -> None:
    outside = Q(value__lt=-math.inf if trait.minimum is None else trait.minimum)
    outside |= Q(value__gt=math.inf if trait.maximum is None else trait.maximum)
    if count := Observation.objects.filter(outside, trait=trait).current().count():
        load.warnings.append(f"{trait} has {counted(count, 'stored value')} outside its range. They are kept.")


def _details(load: Load, mapped: MappedTable, row: Row, marks: set[str]) -> dict[str, Any]:
    details: dict[str, Any] = {}
    for role in mapped.places:
        text = mapped.cell(row.cells, role)
        if role == "name" or is_unnamed(text):
            continue
        try:
            details[role] = parse_number(text, marks) if role in LIMITS else text
        except NotANumber as error:
            load.problem(str(error), row.number, mapped.heading(role))
        if role in CHOICES:
            details[role] = CHOICES[role].get(fold(text))
            if not details[role]:
                allowed = ", ".join(dict.fromkeys(CHOICES[role].values()))
                load.problem(f'"{text}" is not one of {allowed}', row.number, mapped.heading(role))
        elif role == "unit" and len(text) > NAME_LENGTH:
            load.problem(f"a unit may have {NAME_LENGTH} characters", row.number, mapped.heading(role))
    return details


def _apply(load: Load, mapped: MappedTable, row: int, trait: Trait, details: dict[str, Any], overwrite: bool) -> bool:
    """Set the trait's fields, and say whether any changed.

    An empty field is free to fill, and so are the defaults of a trait that a file of plots registered in passing.
    """
    undescribed = trait.pk is None or (trait.source is not None and trait.source.kind == "trials")
    changes = {field: value for field, value in details.items() if getattr(trait, field) != value}
    for field, value in changes.items():
        before = getattr(trait, field)
        free = before in (None, "") or (undescribed and before == getattr(Trait(), field))
        if not free and not overwrite:
            cause = f'the stored {field} of {trait} is "{before}"; --overwrite would replace it'
            load.problem(cause, row, mapped.heading(field))
        setattr(trait, field, value)
    if trait.minimum is not None and trait.maximum is not None and trait.minimum > trait.maximum:
        cause = f"the minimum ({trait.minimum:g}) is above the maximum ({trait.maximum:g})"
        load.problem(cause, row, mapped.heading("minimum" if "minimum" in details else "maximum"))
    return bool(changes)
