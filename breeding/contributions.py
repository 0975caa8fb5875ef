"""This app's part in a line's page, in merges and in the search."""

from breeding.lines import evidence, finding, reports
from breeding.models import Germplasm, GermplasmList, ListEntry, Location, Merge, Parentage, Plot, Synonym, Trait, Trial
from core.contributions import Finder, LineReference, compares_lines, on_line_page, refers_to_lines, searchable
from core.models import Import
from core.search import by_fields
from core.sections import shown

refers_to_lines(
    LineReference(Plot, "germplasm", "plot"),
    LineReference(Parentage, "germplasm", "pedigree link"),
    LineReference(Parentage, "female", "progeny link"),
    LineReference(Parentage, "male", "progeny link"),
    LineReference(Synonym, "germplasm", "synonym"),
    LineReference(Germplasm, "merged_into", "former name"),
    LineReference(ListEntry, "germplasm", "list membership", once_per="list"),
    LineReference(Merge, "duplicate", follows_merge=False),
    LineReference(Merge, "kept", follows_merge=False),
)
compares_lines(evidence.compare_records)

on_line_page(reports.trial_sections, 30)
on_line_page(reports.progeny_sections, 50)
on_line_page(reports.passport_sections, 60)

searchable(
    Finder("Lines", finding.find_by_name, 0),
    by_fields("Lists", 10, GermplasmList),
    by_fields("Trials", 11, Trial, ("name", "label", "location__name"), lambda trial: trial.status),
    by_fields("Traits", 12, Trait, ("name", "description"), lambda trait: trait.description or trait.unit),
    by_fields("Locations", 13, Location),
    by_fields(
        "Plots",
        14,
        Plot,
        about=lambda plot: f"{plot.germplasm} {plot.name}",
        related=("trial", "germplasm"),
        numbered=True,
    ),
    Finder("Lines, by attribute or pedigree", finding.find_by_detail, 20),
    by_fields("Imports", 60, Import, ("file_name",), lambda row: f"{row.kind}, {shown(row.created_at)}", numbered=True),
)
