"""Building blocks for the models of every app."""

from typing import Any

import pgtrigger
from django.db import models

from core.text import tidy

NAME_LENGTH = 255


class NameField(models.CharField):
    """A name, tidied as the file readers tidy it, so that a typed name and a loaded one compare equal."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("max_length", NAME_LENGTH)
        super().__init__(*args, **kwargs)

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        return tidy(text) if isinstance(text, str) else text


def one_of(field: str, choices: type[models.TextChoices]) -> models.CheckConstraint:
    return models.CheckConstraint(
        name=f"%(app_label)s_%(class)s_{field}_valid", condition=models.Q(**{f"{field}__in": choices.values})
    )


def never_updated() -> pgtrigger.Protect:
    return pgtrigger.Protect(name="never_updated", operation=pgtrigger.Update)


def permanent() -> pgtrigger.Protect:
    return pgtrigger.Protect(name="permanent", operation=pgtrigger.Update | pgtrigger.Delete)
