from typing import Any

from django.contrib import admin
from django.db.models import Count, Q
from django.http import HttpRequest

from breeding.models import Observation, Plot, Trial
from core.access import Action
from core.sections import Link, Section
from core.ui.lists import column, flag, setter
from core.ui.pages import Page
from core.ui.scoped import OwnChoices, ScopedAdmin


@admin.register(Trial)
class TrialAdmin(ScopedAdmin):
    list_display = ("name", "location", "year", "status")
    list_filter = ("status", "year", ("location", OwnChoices))
    list_select_related = autocomplete_fields = ("location",)
    search_fields = ("name", "location__name")
    readonly_fields = ("source",)
    actions = (
        setter("approve", "Approve for analysis", status=Trial.Status.APPROVED),
        setter("exclude", "Exclude from analysis", status=Trial.Status.EXCLUDED),
    )

    def page(self, request: HttpRequest, row: Trial) -> Page:
        plots = row.plots.aggregate(
            all=Count("pk"), lines=Count("germplasm", distinct=True), lost=Count("pk", filter=Q(discarded=True))
        )
        facts = [
            ("Plots", Link.to_list(f"{plots['all']:,}", Plot, trial=row.pk)),
            ("Discarded", plots["lost"]),
            ("Lines", plots["lines"]),
        ]
        by_trait = (
            Observation.objects.filter(plot__trial=row).current().values_list("trait__name").annotate(Count("pk"))
        )
        return Page(
            [Section(facts=[*facts, *((f"Values of {name}", n) for name, n in by_trait.order_by("trait__name"))])]
        )


@admin.register(Plot)
class PlotAdmin(ScopedAdmin):
    change_action = Action.RECORD
    list_display = ("__str__", "germplasm", "rep", "block", "row", "column", "entry_type", flag("discarded"))
    list_filter = ("entry_type", "discarded")
    list_select_related = autocomplete_fields = ("trial", "germplasm")
    search_fields = ("trial__name", "germplasm__name", "=number")
    readonly_fields = ("source",)
    actions = (setter("discard", "Discard", discarded=True), setter("restore", "Use again", discarded=False))

    def page(self, request: HttpRequest, row: Plot) -> Page:
        rows = [
            (
                Link.to(seen, seen.trait.name),
                seen.subsample,
                f"{seen.value:.10g}",
                seen.source and Link.to(seen.source),
                seen.retracted_by and Link.to(seen.retracted_by),
            )
            for seen in row.observations.select_related("trait", "source", "retracted_by")
        ]
        return Page(
            [Section("Observations", columns=("Trait", "Subsample", "Value", "Loaded from", "Replaced by"), rows=rows)]
        )


@admin.register(Observation)
class ObservationAdmin(ScopedAdmin):
    change_action = Action.RECORD
    list_display = ("plot", column("plot__germplasm", "line"), "trait", "value", "subsample", "retracted_by")
    list_filter = (("trait", OwnChoices),)
    list_select_related = ("plot__trial", "plot__germplasm", "trait", "retracted_by")
    autocomplete_fields = ("plot", "trait")
    search_fields = ("plot__trial__name", "plot__germplasm__name", "trait__name")
    readonly_fields = ("source", "retracted_by")

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if "value" in form.changed_data:
            obj.source = None  # the value is no longer the file's; the history keeps both
        obj.save()

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """A value that was overwritten is history."""
        return super().has_change_permission(request, obj) and not (obj and obj.retracted_by_id)
