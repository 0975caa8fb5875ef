"""What the database holds, in an order that does not depend on the files."""

from breeding.models import Observation, Plot, Trial


def values(*plot_fields, trait="yield"):
    """The line, the given fields of the plot, and the value of each observation."""
    fields = [f"plot__{name}" for name in ("germplasm__name", *plot_fields)]
    return sorted(Observation.objects.filter(trait__name=trait).current().values_list(*fields, "value"))


def plots(*fields):
    return sorted(Plot.objects.values_list("germplasm__name", *fields))


def trials():
    return sorted(Trial.objects.values_list("name", flat=True))
