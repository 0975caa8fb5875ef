"""The numbers in a plot file's trait columns."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from breeding.plot_files.options import TrialOptions
from breeding.plot_files.trait_columns import TraitColumn, without_unit
from core.importing import Load
from core.tables.numbers import NotANumber, decimal_marks, is_missing, marks_in_file, parse_number, reads_either_way
from core.text import counted, some

_SENTINELS = {-9.0, -99.0, -999.0, -9999.0, -99999.0, -99.9, -999.9}

RowValues = dict[int, dict[int, float]]
"""By row number, and then by the trait's place among the trait columns. Missing and bad values are absent."""


def read_values(load: Load, columns: Sequence[TraitColumn], separator: str, options: TrialOptions) -> RowValues:
    spellings = [_spellings(column, options) for column in columns]
    in_file = marks_in_file((bare for own in spellings for bare in own.values()), separator)
    values: RowValues = defaultdict(dict)
    for place, (column, own) in enumerate(zip(columns, spellings, strict=True)):
        marks = options.decimal_marks or decimal_marks(own.values()) or in_file
        numbers, faults = _read_column(load, column, own, marks, options)
        for row, text in column.series.cells.items():
            if text in faults:
                load.problem(faults[text], row, column.heading)
            elif text in numbers:
                values[row][place] = numbers[text]
    return values


def _spellings(column: TraitColumn, options: TrialOptions) -> dict[str, str]:
    """Each distinct cell that holds something, and its text without the unit."""
    unit = column.trait.unit or column.series.unit
    texts = set(column.series.cells.values()).difference(options.missing)
    return {text: without_unit(text, unit) for text in texts if not is_missing(text)}


def _read_column(
    load: Load, column: TraitColumn, spellings: dict[str, str], marks: set[str], options: TrialOptions
) -> tuple[dict[str, float], dict[str, str]]:
    """The number that each text stands for, and what is wrong with the others."""
    codes = set()
    for code in options.missing:
        with suppress(NotANumber):
            codes.add(parse_number(code, marks))
    numbers, faults = {}, {}
    for text, bare in spellings.items():
        try:
            if (number := parse_number(bare, marks)) not in codes:
                numbers[text] = number
        except NotANumber as error:
            faults[text] = str(error)
    if not options.decimal:
        faults |= _stray_thousands(numbers, spellings)

    certain, doubtful = _missing_codes(numbers, column.trait.minimum)
    if certain:
        times = counted(sum(text in certain for text in column.series.cells.values()), "cell")
        load.warnings.append(f'Column "{column.heading}": {some(sorted(certain))} was read as missing, in {times}.')
    numbers = {text: number for text, number in numbers.items() if text not in certain}
    faults = {text: fault for text, number in numbers.items() if (fault := column.trait.range_fault(number))} | faults
    for text in doubtful:
        faults[text] = (
            f"{text} may mean missing; if so add --missing={text}, and if not give the trait a minimum that allows it"
        )
    return numbers, faults


def _stray_thousands(numbers: dict[str, float], spellings: dict[str, str]) -> dict[str, str]:
    """Among values such as 4.12, the text 4,125 is more likely a slip of the finger than four thousand."""
    large = {text for text, number in numbers.items() if abs(number) >= 1000 and reads_either_way(spellings[text])}
    others = [abs(number) for text, number in numbers.items() if text not in large]
    if not others or max(others) >= 100:
        return {}
    advice = "retype it, or confirm the decimal mark with --decimal point or --decimal comma"
    return {text: f'"{text}" would be {numbers[text]:g}, far above the other values; {advice}' for text in large}


def _missing_codes(numbers: dict[str, float], minimum: float | None) -> tuple[set[str], set[str]]:
    """The texts that are certainly codes, as -999 is among values that are never negative, and those that may be."""
    codes = {text for text, number in numbers.items() if number in _SENTINELS and (minimum is None or number < minimum)}
    lowest = min((number for text, number in numbers.items() if text not in codes), default=0)
    certain = {text for text in codes if lowest >= 0 and (numbers[text] <= -99 or minimum is not None)}
    return certain, {text for text in codes - certain if numbers[text] < 10 * lowest}
