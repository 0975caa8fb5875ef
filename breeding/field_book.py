"""A trial as a field file for the Field Book app, which knows each plot by an id that no other plot has."""

from collections import Counter
from collections.abc import Sequence

from django.utils.text import slugify

from breeding.models import Plot, Trial
from core.changes import acting
from core.errors import Refusal
from core.loading import importing_into
from core.tables.writer import Rows
from core.text import some

FORBIDDEN = frozenset('/?<>*|"')
_COLUMNS = {
    **{"plot_id": "name", "row": "row", "column": "column", "plot": "number", "rep": "rep", "block": "block"},
    **{"germplasm": "germplasm__name", "entry_type": "entry_type", "treatment": "treatment", "trial": "trial__name"},
    **{"location": "trial__location__name", "year": "trial__year"},
}


def plain_name(trial: Trial) -> str:
    """Letters, digits, dashes and underscores, which suit Field Book, a barcode and any file system."""
    spaced = "".join(mark if mark.isalnum() or mark in "-_" else " " for mark in trial.name)
    return slugify(spaced)[:100].upper() or f"TRIAL-{trial.pk}"


def new_plot_ids(trial: Trial, plots: Sequence[Plot]) -> list[str]:
    """An id for each plot, from the trial's name and the plot's number. The caller holds the programme's lock."""
    numbers = [plot.number if plot.number.isascii() and plot.number.isalnum() else "" for plot in plots]
    if "" in numbers or len(set(numbers)) < len(numbers) or max(map(len, numbers), default=0) > 20:
        numbers = [f"N{place}" for place in range(1, len(plots) + 1)]  # not to be mistaken for their own numbers
    stem = plain_name(trial)
    in_use = Plot.objects.filter(trial__programme=trial.programme_id, name__istartswith=stem).exclude(name="")
    taken = {name.upper() for name in in_use.values_list("name", flat=True)}
    prefix, attempt = stem, 1
    while any(f"{prefix}_{number}".upper() in taken for number in numbers):
        attempt += 1
        prefix = f"{stem}-{attempt}"
    return [f"{prefix}_{number}" for number in numbers]


def give_plot_ids(trial: Trial) -> int:
    """Give one to each plot that has none, and count them. They are stored, so that values find their way back."""
    with importing_into(trial.programme), acting(reason="Plot ids for Field Book"):
        plots = list(trial.plots.filter(name=""))
        for plot, plot_id in zip(plots, new_plot_ids(trial, plots), strict=True):
            plot.name = plot_id
        return Plot.objects.bulk_update(plots, ["name"], batch_size=500)


def field_table(trial: Trial) -> Rows:
    """Every plot, in the order in which they were stored. A column that is empty throughout is left out."""
    rows = list(trial.plots.values_list(*_COLUMNS.values()))
    uses = Counter(row[0] for row in rows)
    if not rows or uses[""]:
        raise Refusal(f"Some plots of {trial} have no plot id yet." if rows else f"{trial} has no plots.")
    others = Plot.objects.filter(trial__programme=trial.programme_id, name__in=trial.plots.values("name"))
    shared = {name for name, count in uses.items() if count > 1}
    shared |= set(others.exclude(name="").exclude(trial=trial).values_list("name", flat=True))
    if shared:
        raise Refusal(
            f"Field Book needs each plot to have an id of its own, and these are shared: {some(sorted(shared))}."
        )
    used = [place for place in range(len(_COLUMNS)) if any(row[place] not in (None, "") for row in rows)]
    return [list(_COLUMNS)[place] for place in used], [[row[place] for place in used] for row in rows]
