from collections import defaultdict

from breeding.headings import PEDIGREE_RIVALS, PEDIGREE_ROLES
from breeding.models import Germplasm, Parentage
from breeding.models.pedigrees import stored_parents
from breeding.names import Registry
from breeding.pedigree import describe_loop, find_loops
from core.importing import Load, TableOptions, importer
from core.tables.columns import MappedTable, read_mapped
from core.tables.numbers import is_unnamed
from core.tables.reader import Row
from core.text import counted, some

UNKNOWN_PARENT = {"0", "unknown", "unk", "none", "missing"}

Parents = tuple[str, str]


@importer("pedigree", TableOptions)
def load_pedigree(load: Load, options: TableOptions) -> None:
    """Parents, from a table with the columns germplasm, female and male."""
    mapped = read_mapped(load.source, PEDIGREE_ROLES, list(PEDIGREE_ROLES), options.column, rivals=PEDIGREE_RIVALS)
    load.notes.append(f"Read {mapped.describe()}.")
    lines = Registry(load, Germplasm)
    body = load.read_body(mapped, "germplasm", lambda row: mapped.cell(row.cells, "germplasm") in lines.ids)
    given, rows = _read(load, mapped, body.rows)

    mentions = defaultdict(list)
    for name, parents in given.items():
        for role, mentioned in zip(PEDIGREE_ROLES, (name, *parents), strict=True):
            if mentioned:
                mentions[mentioned].append((rows[name], mapped.heading(role)))
    lines.check(mentions, options.create_missing)

    stored = stored_parents(load.programme)
    merged = {
        name: _merge(load, mapped, name, parents, stored.get(name, ("", "")), rows[name], options.overwrite)
        for name, parents in given.items()
    }
    # Skipping a row restores that line's stored parents, which can close another loop; so look until none is left.
    while True:
        bad_rows = load.bad_rows
        merged = {name: parents for name, parents in merged.items() if rows[name] not in bad_rows}
        loops = [loop for loop in find_loops(stored | merged) if not merged.keys().isdisjoint(loop)]
        if not loops:
            break
        for loop in loops:
            for name in merged.keys() & loop:
                load.problem(f"the pedigree loops: {describe_loop(loop)}", rows[name], mapped.heading("germplasm"))
    load.settle()

    lines.register({name for child, parents in merged.items() for name in (child, *parents) if name})
    links = []
    for name, (female, male) in merged.items():
        if (female, male) == stored.get(name, ("", "")):
            load.unchanged["pedigree links"] += name in stored
            continue
        (load.changed if name in stored else load.added)["pedigree links"] += 1
        links.append(
            Parentage(
                germplasm_id=lines.ids[name],
                female_id=lines.ids.get(female),
                male_id=lines.ids.get(male),
                source=load.record,
            )
        )
    Parentage.objects.bulk_create(
        links, 5000, update_conflicts=True, unique_fields=["germplasm"], update_fields=["female", "male", "source"]
    )


def _read(load: Load, mapped: MappedTable, body: list[Row]) -> tuple[dict[str, Parents], dict[str, int]]:
    """Each line's parents and its row."""
    given: dict[str, Parents] = {}
    rows: dict[str, int] = {}
    for row in body:
        name, female, male = (mapped.cell(row.cells, role) for role in PEDIGREE_ROLES)
        parents = (_parent(female), _parent(male))
        if not name:
            load.problem("the line has no name", row.number, mapped.heading("germplasm"))
        elif given.setdefault(name, parents) != parents:
            for here, there in ((row.number, rows[name]), (rows[name], row.number)):
                load.problem(f"{name} has other parents in row {there}", here, mapped.heading("germplasm"))
        else:
            rows.setdefault(name, row.number)
    if fathered := [rows[name] for name, (female, male) in given.items() if male and not female]:
        load.warnings.append(
            f"{counted(len(fathered), 'row')} with a male parent but no female, stored as unknown: {some(fathered)}. "
            "If the cells were merged, fill them in and load the file again."
        )
    return given, rows


def _parent(text: str) -> str:
    return "" if is_unnamed(text) or text.casefold() in UNKNOWN_PARENT else text


def _merge(
    load: Load, mapped: MappedTable, name: str, new: Parents, old: Parents, row: int, overwrite: bool
) -> Parents:
    """An unknown parent in the file leaves the stored one alone."""
    for role, now, before in zip(("female", "male"), new, old, strict=True):
        if now and before and now != before and not overwrite:
            cause = f"the stored {role} parent of {name} is {before}, not {now}; --overwrite would replace it"
            load.problem(cause, row, mapped.heading(role))
    return new[0] or old[0], new[1] or old[1]
