"""The page below a call set that draws chosen lines over a region."""

from collections import defaultdict
from typing import Any

import numpy as np
from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern
from unfold import widgets

from breeding.admin.line_forms import RowsField
from breeding.lines.finding import lines_called
from breeding.models import GermplasmList
from core.access import Action
from core.errors import Refusal
from core.sections import Section
from core.text import counted, natural_key, some
from core.ui.pages import Page
from core.ui.scoped import ScopedAdmin
from genomics.calls import read_line_calls
from genomics.columns import each_marker, genome_map
from genomics.genome import GenomeMap
from genomics.graphical import draw, evenly, paint, region
from genomics.models import CallSet

_LINES_UNASKED, _MOST_LINES = 25, 200
_MOST_READ, _MOST_DRAWN, _MOST_CELLS = 100_000, 1_000, 100_000
_PIXELS_PER_LINE, _PIXELS_AROUND = 18, 140


class RegionForm(forms.Form):
    lines = RowsField(rows=2, help_text="One name or synonym to a row.")
    germplasm_list = forms.ModelChoiceField(
        GermplasmList.objects.none(), required=False, label="List", widget=widgets.UnfoldAdminSelectWidget
    )
    first_parent = forms.CharField(
        required=False, help_text="Colour by likeness to this line.", widget=widgets.UnfoldAdminTextInputWidget
    )
    second_parent = forms.CharField(
        required=False, help_text="Show only where the two differ.", widget=widgets.UnfoldAdminTextInputWidget
    )
    chromosome = forms.ChoiceField(required=False, widget=widgets.UnfoldAdminSelectWidget)
    start = forms.FloatField(
        required=False,
        label="From",
        help_text="Mb, or cM on a genetic map.",
        widget=widgets.UnfoldAdminDecimalFieldWidget,
    )
    end = forms.FloatField(required=False, label="To", widget=widgets.UnfoldAdminDecimalFieldWidget)

    def __init__(self, request: HttpRequest, call_set: CallSet, genome: GenomeMap) -> None:
        super().__init__(request.GET)
        self._programme = call_set.panel.programme
        lists = GermplasmList.objects.restrict(request.user, Action.VIEW).filter(programme=self._programme)
        self.fields["germplasm_list"].queryset = lists  # type: ignore[attr-defined]
        names = genome.chromosomes.tolist()
        self.fields["chromosome"].choices = [("", "All"), *zip(names, names, strict=True)]  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        """Adds `parents` and `chosen`, which hold the lines' own names."""
        data = self.cleaned_data
        if not data.get("chromosome") and (data.get("start") is not None or data.get("end") is not None):
            self.add_error("chromosome", "Choose the chromosome that the range is on.")
        typed = [name for field in ("first_parent", "second_parent") if (name := data.get(field))]
        data["parents"], data["chosen"] = self._called("first_parent", typed), self._called("lines", data.get("lines"))
        if listed := data.get("germplasm_list"):
            data["chosen"] += listed.entries.values_list("germplasm__name", flat=True)
        return data

    def _called(self, field: str, names: list[str] | None) -> list[str]:
        try:
            return [line.name for line in lines_called(self._programme, names)] if names else []
        except Refusal as refusal:
            self.add_error(field, str(refusal))
            return []


class GraphicalGenotypes(ScopedAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [self.row_route("graphical", self.graphical, Action.VIEW, post=False), *super().get_urls()]

    def graphical(self, request: HttpRequest, row: CallSet) -> HttpResponse:
        genome = genome_map(row)
        form = RegionForm(request, row, genome)
        try:
            sections = _sections(row, genome, form.cleaned_data) if form.is_valid() else []
        except Refusal as refusal:
            sections = [Section(warnings=[str(refusal)])]
        n_lines = len(sections[-1].rows) if sections else 0
        context = {**self.admin_site.each_context(request), "opts": self.opts, "title": f"Graphical genotypes: {row}"}
        context |= {"form": form, "page": Page(sections), "height": _PIXELS_AROUND + _PIXELS_PER_LINE * max(n_lines, 4)}
        return TemplateResponse(request, "genomics/graphical.html", context)


def _sections(call_set: CallSet, genome: GenomeMap, asked: dict[str, Any]) -> list[Section]:
    samples_of, warnings = _samples(call_set, asked["parents"], asked["chosen"])
    inside = region(genome, asked["chromosome"], asked["start"], asked["end"])
    if not len(inside):
        raise Refusal("There are no markers in this region.")
    lines, columns = list(samples_of), evenly(inside, _MOST_READ)
    line_of_sample = np.repeat(np.arange(len(lines)), [len(own) for own in samples_of.values()])
    read = read_line_calls(call_set.pk, [pk for own in samples_of.values() for pk in own], line_of_sample, columns)
    if discordant := [line for line, is_so in zip(lines, read.discordant, strict=True) if is_so]:
        warnings.append(f"The samples of these lines disagree, and their consensus is shown: {some(discordant)}.")
    painting = paint(read.calls, asked["parents"])
    telling = np.flatnonzero(painting.telling)
    why = ("", " have a call in the parent", " tell the parents apart")[len(asked["parents"])]
    if not len(telling):
        raise Refusal(f"Of the {counted(len(inside), 'marker')} in this region, none{why}.")

    drawn = evenly(telling, min(_MOST_DRAWN, _MOST_CELLS // len(lines)))
    text = f"The region has {counted(len(inside), 'marker')}."
    text += f" {len(columns):,} of them were read, at even steps." * (len(columns) < len(inside))
    text += f" {len(telling):,}{why}." * bool(why)
    text += f" {len(drawn):,} are drawn, at even steps; narrow the range to see each." * (len(drawn) < len(telling))
    markers = list(each_marker(call_set, columns[drawn]))
    plot = draw(lines, markers, read.calls[:, drawn], painting.shades[:, drawn], painting.legend)
    percentages = np.where(np.isnan(shares := painting.shares()), None, 100 * shares)  # type: ignore[call-overload]
    return [
        Section(text=f"{text} A gap is a missing call.", warnings=warnings, figures=[plot]),
        Section(
            f"Shares of each line's calls at {counted(len(telling), 'marker')}",
            columns=["Line", *(f"{name} (%)" for name in (*painting.legend, "Not called"))],
            rows=[[line, *own] for line, own in zip(lines, percentages.tolist(), strict=True)],
        ),
    ]


def _samples(call_set: CallSet, parents: list[str], chosen: list[str]) -> tuple[dict[str, list[int]], list[str]]:
    """The samples of each line to draw, the parents first, and warnings of those that are not drawn."""
    samples, samples_of = call_set.samples(for_scoring=True), defaultdict(list)
    wanted = samples.filter(germplasm__name__in=[*parents, *chosen]) if chosen else samples
    for line, pk in wanted.order_by("pk").values_list("germplasm__name", "pk"):
        samples_of[line].append(pk)
    if untyped := [parent for parent in parents if parent not in samples_of]:
        raise Refusal(f"These calls have no sample of {some(untyped)}.")
    warnings = []
    if untyped := [line for line in chosen if line not in samples_of]:
        warnings.append(f"These calls have no sample of {some(untyped, 20)}.")
    lines = [
        line
        for line in dict.fromkeys([*parents, *(chosen or sorted(samples_of, key=natural_key))])
        if line in samples_of
    ]
    if not lines:
        raise Refusal(warnings[0] if warnings else "These calls have no samples.")
    if len(lines) > (most := _MOST_LINES if chosen else _LINES_UNASKED):
        warnings.append(f"Only the first {most} of {len(lines):,} lines are shown. Name the others to see them.")
    return {line: samples_of[line] for line in lines[:most]}, warnings
