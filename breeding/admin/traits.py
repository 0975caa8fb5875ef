from django.contrib import admin

from breeding.models import Trait
from core.ui.scoped import ScopedAdmin


@admin.register(Trait)
class TraitAdmin(ScopedAdmin):
    list_display = ("name", "unit", "minimum", "maximum", "direction", "description")
    search_fields = ("name", "description")
    readonly_fields = ("source",)
