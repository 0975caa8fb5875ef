"""The changes that a merge is made of. Each can be stored as JSON, and taken back."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any

from django.apps import apps

from breeding.lines.facts import Detail
from breeding.models import Germplasm

Touched = set[tuple[str, int]]
"""Rows, by the label of their model and their id."""

LINE = Germplasm._meta.label_lower


@dataclass(frozen=True)
class Step(ABC):
    model: str
    ids: list[int]
    noun: str
    """What the rows are counted as, or nothing for a step that is not worth a word."""

    @property
    def rows(self) -> Any:
        return apps.get_model(self.model)._base_manager.filter(pk__in=self.ids)

    @abstractmethod
    def apply(self) -> None: ...

    @abstractmethod
    def take_back(self) -> int:
        """Returns how many rows were restored. One that has been changed or removed since is left as it is."""

    def touched(self) -> Touched:
        return {(self.model, pk) for pk in self.ids}

    def as_json(self) -> dict[str, Any]:
        return {"kind": type(self).__name__, **asdict(self)}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Step":
        kinds: dict[str, Any] = {kind.__name__: kind for kind in (Set, Drop, Fill)}
        return kinds[stored["kind"]](**{name: value for name, value in stored.items() if name != "kind"})


@dataclass(frozen=True)
class Set(Step):
    column: str
    before: Any
    after: Any

    def apply(self) -> None:
        self.rows.update(**{self.column: self.after})

    def take_back(self) -> int:
        return self.rows.filter(**{self.column: self.after}).update(**{self.column: self.before})


@dataclass(frozen=True)
class Drop(Step):
    """Removes a row that the kept line has already, such as a second entry in one list."""

    values: dict[str, Any]

    def apply(self) -> None:
        self.rows.delete()

    def take_back(self) -> int:
        for model, pk in self._references():
            linked = model._base_manager.filter(pk=pk).first()
            if linked is None or getattr(linked, "undone_at", None):
                return 0
        self.rows.model._base_manager.bulk_create([self.rows.model(**self.values)])
        return 1

    def touched(self) -> Touched:
        return super().touched() | {(LINE, pk) for model, pk in self._references() if model is Germplasm}

    def _references(self) -> list[tuple[Any, int]]:
        links = (field for field in self.rows.model._meta.concrete_fields if field.is_relation)
        return [(link.related_model, self.values[link.attname]) for link in links if self.values.get(link.attname)]


@dataclass(frozen=True)
class Fill(Step):
    """Gives the kept line a stage, attribute or passport value that it lacked."""

    detail: list[str]
    value: str

    def apply(self) -> None:
        self._replace("", self.value)

    def take_back(self) -> int:
        return self._replace(self.value, "")

    def _replace(self, old: str, new: str) -> int:
        line, detail = self.rows.get(), Detail(*self.detail)
        if detail.of(line) != old:
            return 0
        detail.set(line, new)
        line.save(update_fields=[detail.field])
        return 1
