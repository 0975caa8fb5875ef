"""The columns of a germplasm table that have no role: passport descriptors, further synonyms and free attributes."""

from collections.abc import Iterable

from breeding.line_files.details import Details
from breeding.line_files.headings import ATTRIBUTE_MARK, FURTHER_SYNONYMS
from breeding.lines import passport
from breeding.lines.facts import Detail
from core.importing import Load, NumberOptions
from core.tables.columns import MappedTable
from core.tables.dates import read_dates
from core.tables.numbers import is_unnamed, marks_in_file
from core.tables.reader import Row
from core.text import counted, fold, some


def synonym_places(mapped: MappedTable) -> list[int]:
    further = (place for place in mapped.other_places() if FURTHER_SYNONYMS.fullmatch(fold(mapped.table.header[place])))
    return [*([mapped.places["synonyms"]] if "synonyms" in mapped.places else []), *further]


def read_other_columns(
    load: Load, mapped: MappedTable, rows: list[tuple[str, Row]], details: Details, options: NumberOptions
) -> None:
    """`rows` has each row with the name of its line."""
    header = mapped.table.header
    places = _places(load, mapped, [row for _, row in rows], details)
    passports: dict[int, dict[str, str]] = {row.number: {} for _, row in rows}
    for detail, place in places.items():
        texts = {row.cells[place] for _, row in rows}
        texts = {text for text in texts if not is_unnamed(text) and text not in options.missing}
        values, faults = {text: text for text in texts}, dict[str, str]()
        if detail.field == "passport":
            values, faults = _read_descriptor(detail.key, texts, mapped.table.separator, options)
        for name, row in rows:
            if (text := row.cells[place]) in faults:
                load.problem(faults[text], row.number, header[place])
            elif text in values and detail.field == "passport":
                passports[row.number][detail.key] = values[text]
            elif text in values:
                details.add(name, detail, text, row.number, header[place])

    for name, row in rows:
        for key, value in passport.with_decimal_place(passports[row.number]).items():
            place = places.get(Detail("passport", key), places.get(Detail("passport", key.removeprefix("DEC")), 0))
            details.add(name, Detail("passport", key), value, row.number, header[place])
    if elsewhere := [number for number, values in passports.items() if passport.places_disagree(values)]:
        load.warnings.append(
            f"Packed and decimal coordinates disagree in {counted(len(elsewhere), 'row')}: {some(elsewhere)}. "
            "The decimal ones count."
        )


def _places(load: Load, mapped: MappedTable, rows: list[Row], details: Details) -> dict[Detail, int]:
    header, synonyms = mapped.table.header, synonym_places(mapped)
    is_passport = any(fold(heading).upper() in passport.DISTINCTIVE for heading in header)
    spellings = {_plain(key): key for line in details.stored.values() for key in line.attributes}
    places: dict[Detail, int] = {}
    unheaded = []
    for place in (mapped.places["germplasm"], *mapped.other_places()):
        heading = header[place]
        if is_passport and fold(heading).upper() in passport.DESCRIPTORS:
            detail = Detail("passport", fold(heading).upper())
        elif place in synonyms:
            load.uses[heading] = "synonyms"
            continue
        elif place in mapped.places.values():
            continue
        elif name := heading.removeprefix(ATTRIBUTE_MARK).strip():
            detail = Detail("attributes", spellings.setdefault(_plain(name), name))
        else:
            unheaded += [place + 1] if any(row.cells[place] for row in rows) else []
            continue
        if places.setdefault(detail, place) != place:
            cause = f"this heading stands in columns {places[detail] + 1} and {place + 1}; rename one"
            raise load.source.refuse(cause, mapped.table.header_row, heading)
        if place not in mapped.places.values():
            load.uses[heading] = "passport" if detail.field == "passport" else "attribute"
    if unheaded:
        load.warnings.append(f"{counted(len(unheaded), 'column')} with no heading, left out: {some(unheaded)}.")
    for field, noun in (("passport", "passport data"), ("attributes", "attributes")):
        if headings := [header[place] for detail, place in places.items() if detail.field == field]:
            load.notes.append(f"Read {noun} from {some(headings, 12)}.")
    return places


def _plain(attribute: str) -> str:
    return attribute.casefold().replace("_", " ")


def _read_descriptor(
    descriptor: str, texts: Iterable[str], separator: str, options: NumberOptions
) -> tuple[dict[str, str], dict[str, str]]:
    """The value that each text stands for, and what is wrong with the others."""
    spelt_out = [text for text in texts if descriptor in passport.DATES and not passport.is_standard_date(text)]
    dates, faults = read_dates(spelt_out, options.dates)
    marks, values = options.decimal_marks or marks_in_file(texts, separator), {}
    for text in set(texts) - faults.keys():
        try:
            values[text] = passport.read_value(descriptor, dates[text].isoformat() if text in dates else text, marks)
        except ValueError as fault:
            faults[text] = str(fault)
    return values, faults
