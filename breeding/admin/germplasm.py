from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest

from breeding.models import Germplasm, Parentage, Plot
from core.sections import Link, Section
from core.text import counted
from core.ui.lists import column
from core.ui.pages import Page
from core.ui.scoped import ScopedAdmin


@admin.register(Germplasm)
class GermplasmAdmin(ScopedAdmin):
    list_display = ("name", column("parentage__female", "female parent"), column("parentage__male", "male parent"))
    list_select_related = ("parentage__female", "parentage__male")
    search_fields = ("name",)
    readonly_fields = ("source",)

    def page(self, request: HttpRequest, row: Germplasm) -> Page:
        link = Parentage.objects.filter(germplasm=row).first()
        parents = {"Female parent": link and link.female, "Male parent": link and link.male}
        progeny = Parentage.objects.filter(Q(female=row) | Q(male=row)).count()
        facts = [(label, parent and Link.to(parent)) for label, parent in parents.items()]
        plots = Link.to_list(counted(row.plots.count(), "plot"), Plot, germplasm=row.pk)
        return Page([Section(facts=[*facts, ("Progeny", progeny), ("Grown in", plots)])])


@admin.register(Parentage)
class ParentageAdmin(ScopedAdmin):
    list_display = autocomplete_fields = list_select_related = ("germplasm", "female", "male")
    search_fields = ("germplasm__name", "female__name", "male__name")
    readonly_fields = ("source",)
