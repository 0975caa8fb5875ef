"""The form for an options dataclass."""

from pathlib import Path
from typing import Any

from django import forms
from unfold import widgets

from core.models import Programme
from core.options import Option, describe


def options_form(options_class: type, programme: Programme) -> type[forms.Form]:
    """Options that name a file on the server's disk are for the command line alone."""
    fields = {item.name: _field(item, programme) for item in describe(options_class) if item.kind is not Path}
    return type(f"{options_class.__name__}Form", (forms.Form,), fields)


def _field(item: Option, programme: Programme) -> forms.Field:
    label = item.name.replace("_", " ").capitalize().replace("maf", "MAF")
    common: dict[str, Any] = {
        "label": label,
        "help_text": item.help,
        "initial": item.default,
        "required": item.required,
    }
    if item.names or item.choices:
        rows = item.names._default_manager.filter(programme=programme) if item.names else None
        offered = item.choices if rows is None else rows.values_list("name", flat=True)
        choices = [(choice, choice) for choice in offered]
        if item.many:
            return forms.MultipleChoiceField(
                choices=choices, widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget, **common
            )
        return forms.ChoiceField(choices=choices, widget=widgets.UnfoldAdminSelectWidget, **common)
    if item.kind is bool:
        return forms.BooleanField(widget=widgets.UnfoldBooleanWidget, **common)
    if item.kind in (int, float):
        number = forms.IntegerField if item.kind is int else forms.FloatField
        limits: dict[str, Any] = {"min_value": item.low, "max_value": item.high}
        return number(widget=widgets.UnfoldAdminIntegerFieldWidget, **limits, **common)
    return forms.CharField(widget=widgets.UnfoldAdminTextInputWidget, **common)
