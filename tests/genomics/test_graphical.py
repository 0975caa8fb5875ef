"""The graphical genotype page, on made-up calls."""

import pytest
from django.test import Client
from django.urls import reverse

from breeding.models import Germplasm, GermplasmList
from core.models import Membership, Programme, User
from genomics.admin import graphical
from genomics.models import CallSet

CALLS = """marker,chr,pos,ref,alt,Mum,Dad,<b>Kid,007
m4,Ha10,1000000,C,T,0,2,2,2
m3,Ha2,3000000,A,G,2,0,1,NA
m2,Ha2,2000000,A,C,0,0,0,0
m1,Ha2,1000000,G,T,0,2,0,2
m5,NA,NA,G,T,1,2,2,0
"""


@pytest.fixture
def view(load, programme):
    load(CALLS)
    user, client = User.objects.create(username="viewer"), Client()
    Membership.objects.create(programme=programme, user=user, role="viewer")
    client.force_login(user)
    return lambda **asked: client.get(
        reverse("admin:genomics_callset_graphical", args=[CallSet.objects.get().pk]), asked
    )


def drawn(response):
    return response.context["page"].sections[0].figures[0]["data"][0]


def test_alleles_are_drawn_in_genome_order_with_names_as_text(view):
    response = view()
    cells = drawn(response)
    assert [label.partition(",")[0] for label in cells["x"]] == ["m1", "m2", "m3", "m4", "m5"]
    assert (cells["x"][0], cells["y"]) == ("m1, 1,000,000 bp on Ha2", ["007", "&lt;b&gt;Kid", "Dad", "Mum"])
    assert (cells["z"][0], cells["text"][0]) == ([2, 0, None, 2, 0], ["T/T", "A/A", "no call", "T/T", "G/G"])
    assert "<b>Kid" not in response.text


def test_lines_are_coloured_by_their_likeness_to_parents(view):
    one = drawn(view(lines="<b>Kid", first_parent="Mum", chromosome="Ha2", start=1.5, end=3))
    assert (one["y"], one["z"]) == (["Mum", "&lt;b&gt;Kid"], [[0, 0], [0, 1]])
    two = view(lines="007\n<b>Kid", first_parent="Mum", second_parent="Dad")
    assert drawn(two)["z"] == [[0, 0, 0], [2, 2, 2], [2, None, 2], [0, 1, 2]]
    shares = two.context["page"].sections[1].rows
    assert shares[2] == ["007", 0, 0, 100, pytest.approx(100 / 3)]


def test_a_list_gives_the_lines_and_a_crowded_region_is_thinned(view, programme, monkeypatch):
    listed = GermplasmList.objects.create(programme=programme, name="Crosses")
    Germplasm.objects.create(programme=programme, name="Untyped")
    listed.append([Germplasm.objects.get(name=name).pk for name in ("Mum", "Untyped", "007")])
    monkeypatch.setattr(graphical, "_MOST_DRAWN", 3)
    response = view(germplasm_list=listed.pk)
    assert (drawn(response)["y"], drawn(response)["z"][0]) == (["Mum", "007"], [0, 2, 1])
    assert "3 are drawn" in response.text
    assert "no sample of Untyped" in response.text


def test_what_cannot_be_drawn_is_explained(view):
    foreign = GermplasmList.objects.create(programme=Programme.objects.create(name="Other"), name="Secret")
    for asked, message in [
        ({"lines": "Nobody"}, "There is no line"),
        ({"start": 1}, "Choose the chromosome"),
        ({"chromosome": "Ha2", "start": 50}, "no markers in this region"),
        ({"chromosome": "Ha2", "start": 2, "end": 2, "first_parent": "Mum", "second_parent": "Dad"}, "parents apart"),
        ({"germplasm_list": foreign.pk}, "Select a valid choice"),
    ]:
        response = view(**asked)
        assert message in response.text
        assert "Secret" not in response.text
        assert not response.context["page"].has_figures
