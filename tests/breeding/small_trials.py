"""Tiny invented trials, stored without a file."""

from django.test import Client

from breeding.models import Germplasm, Observation, Plot, Trait, Trial
from core.models import Membership, User


def trait(programme, name, **fields):
    made = Trait(programme=programme, name=name, **fields)
    made.full_clean()
    made.save()
    return made


def plots(programme, layouts, name="T1"):
    """A plot for each dict of fields, in which `line` is a name."""
    trial = Trial.objects.create(programme=programme, name=name, status="approved")
    names = {layout.get("line", "A") for layout in layouts}
    lines = {line: Germplasm.objects.get_or_create(programme=programme, name=line)[0] for line in sorted(names)}
    return Plot.objects.bulk_create(
        Plot(
            trial=trial,
            germplasm=lines[layout.get("line", "A")],
            **{"number": str(number)} | {field: value for field, value in layout.items() if field != "line"},
        )
        for number, layout in enumerate(layouts, start=1)
    )


def observe(plot, trait, value, **fields):
    reading = {"text": value} if isinstance(value, str) else {"value": value}
    return Observation.objects.create(plot=plot, trait=trait, **reading, **fields)


def member(programme, role="breeder"):
    user = User.objects.create(username=f"{programme}-{role}")
    Membership.objects.create(programme=programme, user=user, role=role)
    client = Client()
    client.force_login(user)
    return client
