"""A Crop Ontology trait dictionary. Each of its variables, a trait measured by one method on one scale, is a trait."""

import re

from breeding.categories import join_categories, split_category
from breeding.trait_files.definitions import LIMITS, Definition, definitions_in
from core.importing import Load, NumberOptions
from core.tables.dates import looks_like_date
from core.tables.glance import Glance
from core.tables.numbers import is_unnamed
from core.text import fold, natural_key, some

ROLES = {
    "name": ("variablename",),
    "ontology_id": ("variableid",),
    "kind": ("scaleclass",),
    "unit": ("scalename",),
    "minimum": ("lowerlimit",),
    "maximum": ("upperlimit",),
    "trait": ("traitname", "trait"),
    "description": ("traitdescription",),
}
_UNITS = {"percentage": "%", "percent": "%"}


def is_dictionary(glance: Glance) -> bool:
    return {"variablename", "scaleclass"} <= glance.headings


def read_dictionary(load: Load, options: NumberOptions) -> list[Definition]:
    mapped = load.read_mapped(ROLES, ["name", "kind"], options)
    header = mapped.table.header
    places = [place for place in mapped.other_places() if re.fullmatch("category[0-9n]+", fold(header[place]))]
    places.sort(key=lambda place: natural_key(fold(header[place])))
    load.uses |= {header[place]: "category" for place in places}
    definitions, unlimited = [], []
    for definition, row in definitions_in(load, mapped):
        texts = definition.texts
        texts["description"] = ": ".join(filter(None, [texts.pop("trait", ""), texts.get("description")]))
        categories = [split_category(row.cells[place]) for place in places if not is_unnamed(row.cells[place])]
        if (scale := fold(texts.get("kind", ""))) == "code":
            texts["kind"] = scale = "nominal" if categories else "text"
        if scale in ("nominal", "ordinal"):
            texts["categories"] = join_categories(categories)
        # Only a measurement's scale is named after its unit; the others have names such as "1 to 5 colour scale".
        if (unit := texts.pop("unit", "")) and scale in ("numerical", "duration"):
            texts["unit"] = _UNITS.get(fold(unit), unit)
        for limit in (limit for limit in LIMITS if limit in texts):
            if scale in ("nominal", "text") or (scale == "date" and not looks_like_date(texts[limit])):
                del texts[limit]
                unlimited.append(definition.name)
        definitions.append(definition)
    if unlimited:
        load.warnings.append(f"Limits that do not suit the scale were not read, for {some(dict.fromkeys(unlimited))}.")
    return definitions
