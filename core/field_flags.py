"""Command-line flags derived from a model's fields, so that the command and the admin form cannot drift apart."""

import argparse
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from core.access import Scoped


def _settings(model: type[models.Model]) -> list[models.Field]:
    fields = model._meta.concrete_fields
    return [field for field in fields if field.editable and not field.is_relation and field.name not in ("id", "name")]


def add_field_flags(parser: argparse.ArgumentParser, model: type[models.Model]) -> None:
    for field in _settings(model):
        flag = f"--{field.name.replace('_', '-')}"
        if isinstance(field, models.BooleanField):
            parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=str(field.help_text))
            continue
        default = f" Default: {field.default}." if field.has_default() else ""
        choices = [value for value, _ in field.flatchoices] or None
        metavar = None if choices else "NAME" if isinstance(field, models.CharField) else "N"
        parser.add_argument(flag, choices=choices, metavar=metavar, help=f"{field.help_text}{default}")


def save_with_flags(row: Scoped, flags: Mapping[str, Any]) -> None:
    """Set the fields that were given, validate as the admin does, and save. An empty value clears a field."""
    for field in _settings(type(row)):
        if (value := flags[field.name]) is not None:
            # The form's field reads the text, since the model's would take "nan" for a number within any limits.
            try:
                setattr(row, field.name, field.formfield().clean(value))  # type: ignore[union-attr]
            except ValidationError as invalid:
                raise ValidationError({field.name: invalid}) from None
    row.full_clean(exclude=[field.name for field in row._meta.fields if not field.editable])
    row.save_edits()
