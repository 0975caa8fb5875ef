from django.contrib import admin

from breeding.models import Location
from core.ui.scoped import ScopedAdmin


@admin.register(Location)
class LocationAdmin(ScopedAdmin):
    list_display = ("name", "latitude", "longitude")
    search_fields = ("name",)
    readonly_fields = ("source",)
