"""Turning the names in a file into rows, registering new ones only when asked to."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from breeding.lines.spelling import loose_key, loose_keys, near_matches, numbers_in, typed, unpadded_keys
from breeding.models import Germplasm, Location, Synonym
from breeding.models.germplasm import line_spellings
from core.importing import Load, UnknownName
from core.models.fields import NAME_LENGTH
from core.text import counted, some

Mentions = Mapping[str, Sequence[tuple[int | None, str | None]]]
"""Each name, with the rows and columns that hold it."""


class Registry:
    """The lines or locations of the programme being loaded into.

    Pass each name in the file through `canonical` once. The other methods take the names that it returns.
    """

    def __init__(self, load: Load, model: type[Germplasm] | type[Location]) -> None:
        self._load, self._model = load, model
        self._noun = str(model._meta.verbose_name)
        rows = Germplasm.objects.unmerged() if model is Germplasm else model._default_manager.all()
        self.ids: dict[str, int] = dict(rows.filter(programme=load.programme).values_list("name", "pk"))
        self._spellings = line_spellings(load.programme) if model is Germplasm else {name: name for name in self.ids}
        # Lines may differ by case alone, but a place typed in capitals or with a full stop is the same place.
        self._key = typed if model is Germplasm else _spelling
        self._typed = {self._key(spelling): name for spelling, name in sorted(self._spellings.items(), reverse=True)}
        self._read: dict[str, str] = {}
        self._first_spelt: dict[str, str] = {}
        self._to_keep: dict[str, str] = {}
        self._near: dict[str, Sequence[str]] = {}

    def canonical(self, name: str) -> str:
        """The stored name that a file's name stands for, or else the name that it would be registered under."""
        if name not in self._read:
            meant = self._load.renames.get(name, name)
            key = loose_key(meant) if self._load.options.match_loosely else self._key(meant)
            self._read[name] = found = self._stored(meant) or self._first_spelt.setdefault(key, meant)
            if not self.owner_of(name) and typed(name) != typed(found):
                is_renamed = name in self._load.renames
                if self._load.options.keep_spellings or not is_renamed:
                    self._to_keep[name] = found
        return self._read[name]

    def knows(self, name: str) -> bool:
        """Whether a file's name stands for a stored row."""
        return bool(self._stored(self._load.renames.get(name, name)))

    def __contains__(self, name: object) -> bool:
        return self.knows(str(name))

    def check(self, mentions: Mentions, create_missing: bool) -> None:
        """Report the names that cannot be used, and note every unknown one with its near matches."""
        unknown = [name for name in mentions if name not in self.ids]
        for name, near in zip(unknown, near_matches(unknown, self._spellings), strict=True):
            twins = sorted(self._loosely(name))
            self._near[name] = near = list(dict.fromkeys([*twins, *near]))[:3]
            self._load.unknown_names.append(UnknownName(self._noun, name, near))
            if len(name) > NAME_LENGTH:
                cause = f"a name may have {NAME_LENGTH} characters, and this has {len(name):,}"
            elif len(twins) > 1 and self._load.options.match_loosely:
                cause = f'"{name}" could be the {self._noun} {" or ".join(twins)}; say which with --rename OLD=NEW'
            elif create_missing:
                continue
            else:
                hint = f' (did you mean "{near[0]}"?)' if near else ""
                loosely = "--match-loosely would read it so, and " if len(twins) == 1 else ""
                cause = f'unknown {self._noun} "{name}"{hint}; {loosely}--create-missing would register it'
            # Every row must be marked when bad rows are to be skipped; otherwise once is easier to read.
            for row, column in mentions[name][: None if self._load.skip_bad_rows else 1]:
                self._load.problem(cause, row, column)

    def register(self, names: Collection[str], intermediates: Collection[str] = ()) -> None:
        """Store the names that are new, which `check` has allowed, and the file's spellings that are to be kept.

        `intermediates` are crosses that the file names only as steps in a pedigree.
        """
        source = self._load.record
        new = sorted(set(names) - self.ids.keys())
        self._warn_of_twins(new)
        rows = [self._model(programme=source.programme, name=name, source=source) for name in new]
        self._load.added[f"{self._noun}s"] += len(rows)
        for name in sorted(set(intermediates) - set(names) - self.ids.keys()):
            rows.append(Germplasm(programme=source.programme, name=name, source=source, intermediate=True))
            self._load.added["intermediate crosses"] += 1
        self._model._default_manager.bulk_create(rows, batch_size=5000)  # type: ignore[arg-type]
        for row in rows:
            self.ids[row.name] = row.pk
            self._learn(row.name, row.name)
        if self._model is Germplasm:
            self._list_intermediates(set(names))
            self._keep_spellings({*names, *intermediates})

    def add_synonyms(self, synonyms: Mapping[str, Iterable[str]]) -> None:
        """Give registered lines further names. One that is another line's is left out, with a warning."""
        source, rows, taken = self._load.record, [], []
        claims = {line: list(dict.fromkeys(filter(None, names))) for line, names in synonyms.items()}
        claimants = Counter(name for names in claims.values() for name in set(map(typed, names)))
        for line, names in claims.items():
            for name in names:
                owner = self.owner_of(name)
                if len(name) > NAME_LENGTH:
                    taken.append(f'"{name[:30]}..." for {line} (it is too long)')
                elif not owner and claimants[typed(name)] > 1:
                    taken.append(f'"{name}" for {line} (the file gives it to another line too)')
                elif not owner:
                    self._learn(name, line)
                    rows.append(
                        Synonym(programme=source.programme, germplasm_id=self.ids[line], name=name, source=source)
                    )
                elif owner != line:
                    taken.append(f'"{name}" for {line} (it is a name of {owner})')
        Synonym.objects.bulk_create(rows, batch_size=5000)
        self._load.added["synonyms"] += len(rows)
        if taken:
            self._load.warnings.append(
                f"{counted(len(taken), 'synonym')} left out: {some(taken)}. If two lines are one, merge them."
            )

    def owner_of(self, name: str) -> str:
        """The stored row that has just this name, whatever the options allow."""
        return self._spellings.get(name) or self._typed.get(self._key(name), "")

    def _stored(self, name: str) -> str:
        if (found := self.owner_of(name)) or not name or not self._load.options.match_loosely:
            return found
        twins = self._loosely(name)
        return twins.pop() if len(twins) == 1 else ""

    def _loosely(self, name: str) -> set[str]:
        return {found for key in loose_keys(name) for found in self._loose.get(key, ())}

    @cached_property
    def _loose(self) -> dict[str, set[str]]:
        index = defaultdict(set)
        for spelling, name in self._spellings.items():
            for key in loose_keys(spelling):
                index[key].add(name)
        return index

    def _learn(self, spelling: str, name: str) -> None:
        self._spellings[spelling] = name
        self._typed.setdefault(self._key(spelling), name)

    def _list_intermediates(self, names: set[str]) -> None:
        """A cross that a file names in its own right, as the entry of a trial say, is a line like any other."""
        hidden = Germplasm.objects.unmerged().filter(programme=self._load.programme, intermediate=True)
        named = [pk for pk, name in hidden.values_list("pk", "name") if name in names]
        self._load.changed["intermediate crosses listed as lines"] += hidden.filter(pk__in=named).update(
            intermediate=False
        )

    def _keep_spellings(self, names: set[str]) -> None:
        kept = defaultdict(list)
        for spelling in [spelling for spelling, name in self._to_keep.items() if name in names]:
            kept[self._to_keep.pop(spelling)].append(spelling)
        if readings := [f'"{spelling}" as {name}' for name, spellings in kept.items() for spelling in spellings]:
            self._load.notes.append(f"Read {some(readings)}. The file's spellings are now synonyms.")
        self.add_synonyms(kept)

    def _warn_of_twins(self, new: list[str]) -> None:
        seen = {key: name for spelling, name in self._spellings.items() if new for key in unpadded_keys(spelling)}
        twins, slips = [], []
        for name in new:
            if others := sorted({seen.setdefault(key, name) for key in unpadded_keys(name)} - {name}):
                twins.append(f'"{name}" and "{others[0]}"')
            elif (near := self._near.get(name)) and numbers_in(near[0]) == numbers_in(name):
                slips.append(f'"{name}" (like "{near[0]}")')
        if twins:
            self._load.warnings.append(
                f"These differ only in case, punctuation or leading zeros, and are kept as different {self._noun}s: "
                f"{some(twins)}."
            )
        if slips:
            self._load.warnings.append(f"These new {self._noun}s resemble stored ones: {some(slips, 10)}.")


def respellings(written: Iterable[str], stored: Collection[str]) -> dict[str, str]:
    """For names typed in another case or with a full stop, the stored spelling or else the commonest."""
    uses = Counter(written)
    usual: dict[str, str] = {}
    for name in (*sorted(stored), *sorted(uses, key=lambda name: (-uses[name], name.isupper(), len(name), name))):
        usual.setdefault(_spelling(name), name)
    return {name: usual[_spelling(name)] for name in uses if name not in stored and usual[_spelling(name)] != name}


def _spelling(name: str) -> str:
    return typed(unicodedata.normalize("NFKC", name)).casefold().rstrip(".")
