"""The steps that the germplasm and pedigree importers share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from breeding.line_files.details import Details
from breeding.line_files.links import Links
from breeding.line_files.parents import ParentReader
from breeding.lines.facts import Detail
from breeding.lines.spelling import typed
from breeding.models import Germplasm
from breeding.names import Registry
from core.importing import Load, TableOptions
from core.tables.columns import MappedTable, parse_choices
from core.tables.numbers import is_unnamed
from core.tables.reader import Row

_YES, _NO = {"yes", "y", "true", "1"}, {"no", "n", "false", "0"}


class LineTable:
    """A table with a row for each line. Make it, add any details, and then call `store`."""

    def __init__(self, load: Load, mapped: MappedTable, options: TableOptions) -> None:
        self._load, self._mapped, self._options = load, mapped, options
        self._require_both_parents()
        load.notes.append(f"Read {mapped.describe()}.")
        self.lines = Registry(load, Germplasm)
        self.details = Details(load, options.overwrite)
        self.rows: list[tuple[str, Row]] = []
        """Each row, with the name of its line."""
        body = load.read_body(mapped, "germplasm", lambda row: self.lines.knows(mapped.cell(row.cells, "germplasm")))
        for row in body.rows:
            name = mapped.cell(row.cells, "germplasm")
            if is_unnamed(name) and not self.lines.knows(name):
                load.problem("the line has no name", row.number, mapped.heading("germplasm"))
            else:
                self.rows.append((self.lines.canonical(name), row))

    def store(self, create_named: bool, synonyms: Mapping[str, Sequence[str]] | None = None) -> list[tuple[str, Row]]:
        """Check and store lines, details and parents, and return the rows that were good.

        `create_named` registers the lines that have a row. A parent may go by one of the file's own `synonyms`.
        """
        load, lines = self._load, self.lines
        links = Links(load, self._mapped, self._options.overwrite)
        parents = self._read_parents(links, synonyms or {})
        hidden = {name for name, row in self.rows if self._is_intermediate(row)}

        own: dict[str, list[tuple[int, str]]] = defaultdict(list)
        others: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for name, row in self.rows:
            own[name].append((row.number, self._mapped.heading("germplasm")))
        for name, number, heading in dict.fromkeys(parents.mentioned):
            (own if name in own else others)[name].append((number, heading))
        lines.check(own, create_named or self._options.create_missing)
        lines.check(others, self._options.create_missing)
        self.details.check()
        links.check()
        load.settle()

        bad_rows = load.bad_rows
        good = [(name, row) for name, row in self.rows if row.number not in bad_rows]
        named = {name for name, _ in good}
        mentioned = {name for name, number, _ in parents.mentioned if number not in bad_rows}
        crosses = {name for name, number in parents.crosses if number not in bad_rows}
        load.unchanged["lines"] += len(named & lines.ids.keys())
        listed = (named | (mentioned - lines.ids.keys() - crosses)) - hidden
        lines.register(listed, intermediates=(named | mentioned | crosses) - listed)
        self.details.store(lines.ids)
        links.store(lines.ids)
        return good

    def _read_parents(self, links: Links, synonyms: Mapping[str, Sequence[str]]) -> ParentReader:
        named = {typed(name) for name, _ in self.rows}
        owners = defaultdict(set)
        for name, spellings in synonyms.items():
            for spelling in spellings:
                owners[typed(spelling)].add(name)

        def resolve(parent: str) -> str:
            claimed = owners.get(typed(parent), set())
            is_free = typed(parent) not in named and parent not in self._load.renames
            if len(claimed) == 1 and is_free and not self.lines.owner_of(parent):
                return next(iter(claimed))
            return self.lines.canonical(parent)

        parents = ParentReader(self._load, self._mapped, self.lines, links, resolve)
        for name, row in self.rows:
            if text := parents.read(name, row):
                self.details.add(name, Detail("pedigree"), text, row.number, self._mapped.heading("pedigree"))
        parents.warn()
        return parents

    def _is_intermediate(self, row: Row) -> bool:
        text = self._mapped.cell(row.cells, "intermediate")
        if not is_unnamed(text) and text.casefold() not in _YES | _NO:
            self._load.problem(f'"{text}" is neither yes nor no', row.number, self._mapped.heading("intermediate"))
        return text.casefold() in _YES

    def _require_both_parents(self) -> None:
        """With one parent's column alone, the other's has most likely gone unrecognised."""
        absent = [role for role in ("female", "male") if role not in self._mapped.places]
        chosen = parse_choices(self._options.column, dict.fromkeys(self._load.roles, ()))
        if len(absent) == 1 and absent[0] not in chosen:
            flag = f"--column {absent[0]}="
            cause = f"no column for the {absent[0]} parent; name it with {flag}HEADER, or give {flag} if there is none"
            raise self._load.source.refuse(cause, self._mapped.table.header_row)
