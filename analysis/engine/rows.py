"""Between a stage's arrays and its result rows."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from django.db.models import Model

from analysis.models import Run
from core.database import copy_rows


def copy_results(model: type[Model], run: Run, /, **columns: Any) -> None:
    """Store arrays as rows. A single value fills its column, and NaN is stored as NULL."""
    columns = {"run_id": run.pk, "trait_id": run.trait_id, **columns}
    values = [array.tolist() for array in np.broadcast_arrays(*columns.values())]
    copy_rows(model, list(columns), ([None if x != x else x for x in row] for row in zip(*values, strict=True)))


def result_rows(model: Any, *fields: str) -> Callable[[Run], Iterable[Sequence[Any]]]:
    """The rows of a result table: those of every stage that a run rests on, in the order of their names."""
    names = [field for field in fields if field.endswith("__name")]
    return lambda run: model.objects.filter(run__in=run.tree()).order_by(*names).values_list(*fields)
