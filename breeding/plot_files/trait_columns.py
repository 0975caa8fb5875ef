"""Which traits a plot file holds, and where."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from breeding.headings import is_bookkeeping
from breeding.models import Trait
from breeding.plot_files.options import TrialOptions
from breeding.plot_files.series import Series
from core.errors import Refusal
from core.importing import Load
from core.models.fields import NAME_LENGTH
from core.tables.columns import places_of
from core.tables.numbers import is_missing, looks_numeric
from core.text import fold, some, tidy


@dataclass(frozen=True)
class TraitColumn:
    trait: Trait
    """Not yet saved, if it is new."""
    series: Series

    @property
    def heading(self) -> str:
        return self.series.heading


def named_traits(options: TrialOptions) -> dict[str, str]:
    """The heading of each trait that the user asked for."""
    named: dict[str, str] = {}
    for choice in options.trait:
        name, _, heading = (tidy(part) for part in choice.partition("="))
        if not 0 < len(name) <= NAME_LENGTH:
            raise Refusal(f'--trait takes NAME or NAME=HEADER, not "{choice}".')
        if name.lower() in map(str.lower, named):
            raise Refusal(f"--trait names {name} twice.")
        named[name] = heading or name
    return named


def find_trait_columns(load: Load, found: Sequence[Series], options: TrialOptions) -> list[TraitColumn]:
    """The columns that the user named; or else those of known traits, and other numeric ones if they may be created."""
    known = {trait.name.lower(): trait for trait in Trait.objects.filter(programme=load.programme)}
    return (_named_columns if options.trait else _recognised_columns)(load, found, known, options)


def _named_columns(
    load: Load, found: Sequence[Series], known: dict[str, Trait], options: TrialOptions
) -> list[TraitColumn]:
    names = [series.name for series in found]
    columns = []
    for name, heading in named_traits(options).items():
        places = places_of(names, heading) or places_of([series.bare_name for series in found], heading)
        if len(places) != 1:
            amount = f"{len(places)} columns are" if places else "no column is"
            raise load.source.refuse(f'{amount} headed "{heading}"; --trait can choose from {some(names, 40)}')
        series = found[places[0]]
        if name.lower() not in known and not options.create_missing:
            load.problem(f'unknown trait "{name}"; --create-missing would register it', column=series.heading)
        columns.append(TraitColumn(known.get(name.lower()) or _new_trait(load, name, series), series))
        if clash := _unit_clash(columns[-1]):
            load.warnings.append(f'Column "{series.heading}": {clash}. The values were not converted.')
    return columns


def _recognised_columns(
    load: Load, found: Sequence[Series], known: dict[str, Trait], options: TrialOptions
) -> list[TraitColumn]:
    by_folded = {fold(name): trait for name, trait in known.items() if fold(name)}
    columns, unknown, ignored = [], [], []
    for series in found:
        name = series.name
        if trait := known.get(name.lower()) or by_folded.get(fold(name)) or by_folded.get(fold(series.bare_name)):
            columns.append(TraitColumn(trait, series))
            if clash := _unit_clash(columns[-1]):
                cause = f"{clash}; convert it, or if they are the same use --trait NAME=HEADER"
                load.problem(cause, column=series.heading)
        elif not _could_be_trait(series, options):
            ignored.append(f'"{name}"' if name else series.heading)
        elif options.create_missing:
            columns.append(TraitColumn(_new_trait(load, name, series), series))
        else:
            unknown.append(f'"{name}"')

    for name, times in Counter(column.trait.name.lower() for column in columns).items():
        if times > 1:
            load.problem(f"{times} columns hold the trait {name}; rename all but one")
    advice = f"no trait is called {some(unknown, 20)}; --create-missing would register them"
    if unknown and columns:
        load.warnings.append(f"Not loaded: {advice}.")
        load.left_out["traits"] += len(unknown)
    elif unknown:
        load.problem(advice)
    elif not columns:
        load.warnings.append("No column holds a trait, so only the layout was loaded.")
    if ignored:
        load.notes.append(f"Not read: {some(ignored, 20)}.")
    return columns


def _could_be_trait(series: Series, options: TrialOptions) -> bool:
    """Mostly numbers is enough: a typing slip must be reported, not turn the column into text that is ignored."""
    if not 0 < len(series.name) <= NAME_LENGTH or is_bookkeeping(fold(series.name)):
        return False
    unit = series.unit
    filled = [text for text in series.cells.values() if not is_missing(text) and text not in options.missing]
    return bool(filled) and 2 * sum(looks_numeric(without_unit(text, unit)) for text in filled) >= len(filled)


def without_unit(text: str, unit: str) -> str:
    return text.removesuffix(unit).rstrip() or text if unit and not unit[0].isdigit() else text


def _new_trait(load: Load, name: str, series: Series) -> Trait:
    return Trait(programme=load.programme, name=name, unit=series.unit[:NAME_LENGTH], source=load.record)


def _unit_clash(column: TraitColumn) -> str:
    series, trait = column.series, column.trait
    part_of_name = not series.stated_unit and series.bare_name != series.name and fold(series.name) == fold(trait.name)
    if series.unit and trait.unit and fold(series.unit) != fold(trait.unit) and not part_of_name:
        return f"the file says {series.unit}, but {trait} is kept in {trait.unit}"
    return ""
