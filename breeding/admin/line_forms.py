"""Forms for a line and for a list, in which names and attributes are typed or pasted one to a row."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from unfold.widgets import UnfoldAdminTextareaWidget

from breeding.lines import passport
from breeding.lines.finding import line_namer, lines_called
from breeding.models import Germplasm, GermplasmList, Synonym
from core.errors import Refusal
from core.models.fields import NAME_LENGTH
from core.text import tidy
from core.ui.scoped import ScopedForm


class RowsField(forms.CharField):
    """A list of texts."""

    def __init__(self, rows: int = 3, **details: Any) -> None:
        super().__init__(required=False, widget=UnfoldAdminTextareaWidget({"rows": rows}), **details)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return list(dict.fromkeys(filter(None, map(tidy, (value or "").splitlines()))))


class PairsField(RowsField):
    """A mapping, as rows of `name: value`."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(f"{key}: {text}" for key, text in value.items()) if isinstance(value, dict) else value

    def to_python(self, value: Any) -> Any:
        pairs: dict[str, str] = {}
        for row in super().to_python(value):
            key, colon, text = map(str.strip, row.partition(": " if ": " in row else ":"))
            if not (key and colon):
                raise ValidationError(f'Write "{row}" as a name, a colon and a value.')
            if pairs.setdefault(key, text) != text:
                raise ValidationError(f"{key} has two values.")
        return {key: text for key, text in pairs.items() if text}


class LineForm(ScopedForm):
    other_names = RowsField(label="Synonyms", help_text="One to a row. They work wherever the line's name does.")
    attributes = PairsField(help_text="One to a row, such as “market class: large red”.")
    passport = PairsField(help_text="MCPD descriptors, one to a row, such as “ORIGCTY: IND”.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._own = list(self.instance.synonyms.values_list("name", flat=True)) if self.instance.pk else []
        self.initial["other_names"] = self._own

    def clean_attributes(self) -> dict[str, str]:
        """Text that was left alone keeps its reading, which a colon in a loaded name would otherwise change."""
        field, stored = self.fields["attributes"], self.instance.attributes
        typed = self.cleaned_data["attributes"]
        return stored if typed == field.to_python(field.prepare_value(stored)) else typed

    def clean_passport(self) -> dict[str, str]:
        values = {}
        for key, text in self.cleaned_data["passport"].items():
            if key.upper() not in passport.DESCRIPTORS:
                raise ValidationError(f"{key} is not an MCPD descriptor. Enter it as an attribute.")
            try:
                values[key.upper()] = passport.read_value(key.upper(), text, {"."})
            except ValueError as fault:
                raise ValidationError(f"{key.upper()}: {fault}.") from fault
        return passport.with_decimal_place(values)

    def clean(self) -> dict[str, Any] | None:
        data = self.cleaned_data
        if programme := data.get("programme"):
            line_of, name = line_namer(programme), data.get("name", "")
            if (owner := line_of(name)) and owner != self.instance.name:
                self.add_error("name", f"That is already a name of the line {owner}.")
            elif name != self.instance.name and self.instance.pk and self.instance.merged_lines.filter(name=name):
                self.add_error("name", "That is the name of a line merged into this one. Reverse that merge first.")
            for synonym in set(data.get("other_names", ())) - {*self._own, self.instance.name}:
                if owner := line_of(synonym):
                    self.add_error("other_names", f"{synonym} is already a name of the line {owner}.")
                elif len(synonym) > NAME_LENGTH:
                    self.add_error("other_names", f"A name may have {NAME_LENGTH} characters.")
        return super().clean()

    def save_line(self, line: Germplasm) -> None:
        """Synonyms go before the name changes and come after, so that the two can trade places."""
        wanted = set(self.cleaned_data["other_names"]) - {line.name}
        if line.pk:
            line.synonyms.exclude(name__in=wanted).delete()
        line.save_edits()
        new = sorted(wanted - set(self._own))
        Synonym.objects.bulk_create(Synonym(programme=line.programme, germplasm=line, name=name) for name in new)


class ListForm(ScopedForm):
    lines = RowsField(rows=12, help_text="One name or synonym to a row, in order. Paste a column from a spreadsheet.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["lines"] = list(self.instance.entries.values_list("germplasm__name", flat=True))

    def clean(self) -> dict[str, Any] | None:
        if programme := self.cleaned_data.get("programme"):
            try:
                self.cleaned_data["lines"] = lines_called(programme, self.cleaned_data.get("lines", ()))
            except Refusal as refusal:
                self.add_error("lines", str(refusal))
        return super().clean()

    def save_list(self, row: GermplasmList) -> None:
        row.save_edits()
        row.set_lines([line.pk for line in self.cleaned_data["lines"]])
