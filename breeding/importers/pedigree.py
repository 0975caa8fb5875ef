"""`winnow load pedigree`."""

from breeding.headings import PLOT_ROLES
from breeding.line_files.headings import FEMALE, MALE, PEDIGREE_RIVALS, PEDIGREE_ROLES, PURDY, SYNONYMS
from breeding.line_files.loading import LineTable
from core.importing import Load, TableOptions, importer
from core.tables.glance import Glance
from core.text import some


def _recognise(glance: Glance) -> float:
    if any(glance.has(headings) for headings in (PLOT_ROLES["plot"], PLOT_ROLES["rep"], SYNONYMS)):
        return 0
    named = glance.has(set(PEDIGREE_ROLES["germplasm"]) - set(PURDY))
    return 0.7 if named and (glance.has(PURDY) or (glance.has(FEMALE) and glance.has(MALE))) else 0


@importer("pedigree", TableOptions, recognise=_recognise)
def load_pedigree(load: Load, options: TableOptions) -> None:
    """Parents, from the columns female and male or from a column of Purdy strings."""
    mapped = load.read_mapped(PEDIGREE_ROLES, ["germplasm"], options, rivals=PEDIGREE_RIVALS)
    if mapped.places.keys().isdisjoint(("female", "male", "pedigree")):
        cause = f"no columns for female and male, nor one for a pedigree, among {some(mapped.table.header, 12)}"
        raise load.source.refuse(f"{cause}; name them with --column ROLE=HEADER", mapped.table.header_row)
    if unread := mapped.other_headings():
        load.notes.append(f"Did not read {some(unread, 12)}. `winnow load germplasm` keeps such columns as attributes.")
    LineTable(load, mapped, options).store(create_named=False)
