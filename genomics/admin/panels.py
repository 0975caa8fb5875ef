from django.contrib import admin
from django.db.models import Count, Sum
from django.db.models.functions import Length
from django.http import HttpRequest

from breeding.admin.line_search import FindsLines
from core.sections import Link, Section
from core.ui.lists import flag, setter
from core.ui.pages import Page
from core.ui.scoped import OwnChoices, RecordAdmin, ScopedAdmin
from genomics.calls import read_calls
from genomics.models import CallSet, Marker, Panel, Sample


@admin.register(Panel)
class PanelAdmin(ScopedAdmin):
    can_add = can_delete = False
    list_display = ("name", "description")
    search_fields = ("name", "description")
    readonly_fields = ("source",)

    def page(self, request: HttpRequest, row: Panel) -> Page:
        facts = [
            ("Markers", Link.to_list(f"{row.markers.count():,}", Marker, panel=row.pk)),
            ("Samples", Link.to_list(f"{row.samples.count():,}", Sample, panel=row.pk)),
            ("Lines", row.samples.values("germplasm").order_by().distinct().count()),
        ]
        return Page([Section(facts=facts)])


@admin.register(Marker)
class MarkerAdmin(ScopedAdmin):
    change_action = None
    list_display = ("name", "panel", "chromosome", "position", "ref", "alt")
    list_filter = (("panel", OwnChoices),)
    list_select_related = ("panel",)
    search_fields = ("name", "=chromosome")
    fields = ("name", "panel", "ref", "alt", "assembly", "chromosome", "position", "centimorgans", "source")
    readonly_fields = ("source",)


@admin.register(Sample)
class SampleAdmin(FindsLines, ScopedAdmin):
    line_paths = ("germplasm",)
    can_add = can_delete = False
    list_display = ("name", "germplasm", "panel", "called", flag("excluded"), "source")
    list_filter = (("panel", OwnChoices), "excluded", ("source", OwnChoices))
    list_select_related = ("germplasm", "panel", "source")
    autocomplete_fields = ("germplasm",)
    search_fields = ("name", "germplasm__name")
    fields = ("name", "germplasm", "excluded", "panel", "source")
    readonly_fields = ("name", "panel", "source")
    actions = (
        setter("exclude", "Exclude from analysis", excluded=True),
        setter("restore", "Use again", excluded=False),
    )

    @admin.display(description="call rate", ordering="call_rate")
    def called(self, sample: Sample) -> str:
        return f"{sample.call_rate:.1%}"

    def page(self, request: HttpRequest, row: Sample) -> Page:
        [calls] = read_calls(row.panel.observed_calls().pk, [row.pk], row.markers)
        kinds = {"Homozygous REF": 0, "Heterozygous": 1, "Homozygous ALT": 2, "Missing": -1}
        return Page([Section(facts=[(kind, int((calls == copies).sum())) for kind, copies in kinds.items()])])


@admin.register(CallSet)
class CallSetAdmin(RecordAdmin):
    list_display = ("__str__", "encoding")
    list_select_related = ("panel",)
    search_fields = ("name", "panel__name")

    def page(self, request: HttpRequest, row: CallSet) -> Page:
        stored = row.blocks.aggregate(samples=Count("sample", distinct=True), size=Sum(Length("data")))
        facts = [("Panel", Link.to(row.panel)), ("Samples", stored["samples"]), ("Bytes", stored["size"])]
        return Page([Section(text=f"{row.get_encoding_display()}.", facts=facts)])
