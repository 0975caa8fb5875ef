"""The change log. The data are made up."""

import pytest
from django.db import DatabaseError, transaction
from django.test import Client

from breeding.models import Germplasm, Plot, Trait
from core.changes import acting
from core.models import Change, Membership, User
from core.models.history import TRACKED
from core.sections import Link
from core.undo.footprint import imported_models


def test_whatever_a_file_can_write_is_logged():
    assert set(imported_models()) <= set(TRACKED.values())


def test_a_rows_life_is_logged_with_who_before_and_after(programme):
    with acting(actor="ada", reason="A slip"):
        trait = Trait.objects.create(programme=programme, name="yeild", unit="t/ha")
        Trait.objects.update(name="yield", unit="t/ha")
        Trait.objects.update(unit="t/ha")
    Trait.objects.all().delete()
    deleted, changed, added = Change.objects.filter(model="breeding.trait", row_id=trait.pk, programme=programme)
    assert (added.before, added.after["name"], deleted.before["name"], deleted.after) == (None, "yeild", "yield", None)
    assert (changed.before, changed.after) == ({"name": "yeild"}, {"name": "yield"})
    assert (changed.actor, changed.reason, deleted.reason) == ("ada", "A slip", "")
    assert deleted.actor.endswith("(command line)")


def test_the_log_cannot_be_rewritten(programme):
    for tamper in (lambda: Change.objects.update(actor="nobody"), Change.objects.all().delete):
        with pytest.raises(DatabaseError, match="Cannot update or delete"), transaction.atomic():
            tamper()


def test_an_imports_changes_are_told_in_names_on_pages_and_in_the_export(winnow, write, programme):
    winnow("load", "trials", write("plot,line\n1,A\n2,=B\n"), "--trial", "T", "--create-missing")
    winnow("load", "trials", write("plot,line\n1,=B\n", "fix.csv"), "--trial", "T", "--overwrite")
    [row] = [row for row in winnow("export", "changes").rows if row["field"] == "line"]
    assert (row["row"], row["action"], row["before"], row["after"]) == ("T, plot 1", "changed", "A", "'=B")

    client = Client()
    client.force_login(Membership.objects.create(programme=programme, user=User.objects.create_user("ada")).user)
    listing = client.get(Link.to_list("", Change).url).text
    assert "line: A \u2192 =B" in listing and "Added member" not in listing
    history = client.get(Link.to(Plot.objects.get(number="1")).url.replace("/change/", "/history/"))
    rows = history.context["page"].sections[0].rows
    assert [row[4:] for row in rows if row[4] == "line"] == [("line", "A", "=B")] and "data.csv" in str(rows[-1][3])
    assert not Change.objects.filter(model=Germplasm._meta.label_lower).exists()
