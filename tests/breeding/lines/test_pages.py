import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from breeding.models import Germplasm, GermplasmList, Merge, Plot
from core.models import Programme
from tests.breeding.lines.conftest import line

LINES = "/admin/breeding/germplasm/"
TABLE = """line,synonyms,pedigree,pool,list
CDC Maxim,<b>Max</b>,Eston/Laird//Eston,R,Checks
CDC-Maxim,,,B,
Eston,,,,
Laird,,,,
"""


@pytest.fixture
def breeder(client_as, load_lines, load):
    load_lines(TABLE)
    load("trial,plot,line,yield\nHorsham,1,CDC Maxim,1\nHorsham,2,Eston,2\n")
    return client_as()


def page(name):
    return f"{LINES}{line(name).pk}/change/"


def listed(client, **query):
    return [row.name for row in client.get(LINES, query).context["cl"].result_list]


def test_a_line_page_shows_what_is_known(breeder, winnow):
    text = breeder.get(page("CDC Maxim")).text
    assert "<b>Max</b>" not in text
    for expected in ("&lt;b&gt;Max", "Eston 75%, Laird 25%", page("Eston/Laird"), page("Laird"), "Horsham", "Checks"):
        assert expected in text
    assert page("CDC Maxim") in breeder.get(page("Eston")).text
    assert "        male: Laird" in winnow("germplasm", "show", "<b>Max</b>").out


def test_more_data_take_no_more_queries(breeder, load_lines, load):
    def queries():
        counts = []
        for url in (page("Eston"), LINES, f"{LINES}duplicates/", "/admin/find/?q=ton", f"{list_page}/change/"):
            with CaptureQueriesContext(connection) as captured:
                assert breeder.get(url).status_code == 200
            counts.append(len(captured))
        return counts

    list_page = f"/admin/breeding/germplasmlist/{GermplasmList.objects.get().pk}"
    breeder.get(f"{list_page}/change/")  # Django caches the content type on the first visit
    before = queries()
    rows = (f"Ton{mark}{n},S{mark}{n},Eston/Laird,Checks\n" for n in range(5) for mark in "-_")
    load_lines("line,synonym,pedigree,list\n" + "".join(rows))
    load("trial,line,yield\nU,Eston,1\nV,Eston,2\nV,Ton-1,2\n")
    assert queries() == before


def test_lines_are_found_by_any_name_and_by_attribute(breeder):
    assert listed(breeder) == ["CDC Maxim", "CDC-Maxim", "Eston", "Laird"]
    assert listed(breeder, kind="intermediate") == ["Eston/Laird"]
    assert listed(breeder, q="<b>max") == listed(breeder, q="Pool=r") == ["CDC Maxim"]
    field = {"app_label": "breeding", "model_name": "plot", "field_name": "germplasm", "term": "<b>"}
    assert [hit["text"] for hit in breeder.get("/admin/autocomplete/", field).json()["results"]] == ["CDC Maxim"]
    assert breeder.get("/admin/breeding/parentage/", {"q": "<b>"}).context["cl"].result_count == 1


def test_editing_a_line(breeder, programme):
    form = {"name": "<b>Max</b>", "other_names": "CDC Maxim\r\nMaxi", "attributes": "pool: B\nratio: 1:2"}
    url = page("CDC Maxim")
    errors = breeder.post(url, form | {"name": "Eston", "other_names": "Laird", "passport": "ORIGCTY: India"})
    assert set(errors.context["adminform"].form.errors) == {"name", "other_names", "passport"}
    assert breeder.post(url, form | {"passport": "origcty: can"}).status_code == 302
    edited = Germplasm.objects.called("CDC Maxim").get()
    assert (edited.name, edited.attributes) == ("<b>Max</b>", {"pool": "B", "ratio": "1:2"})
    assert (edited.passport, edited.synonyms.count()) == ({"ORIGCTY": "CAN"}, 2)
    assert "already a name" in breeder.post(f"{LINES}add/", {"programme": programme.pk, "name": "Maxi"}).text
    assert breeder.post(f"{LINES}add/", {"programme": programme.pk, "name": "N", "other_names": "M"}).status_code == 302
    looping = {"germplasm": line("Laird").pk, "female": edited.pk}
    assert "makes a loop" in breeder.post("/admin/breeding/parentage/add/", looping).text


def test_making_and_changing_a_list(breeder, winnow):
    def members():
        return list(GermplasmList.objects.get(name="Next").entries.values_list("germplasm__name", flat=True))

    chosen = {"action": "add_to_list", "_selected_action": [line("Eston").pk, line("Laird").pk]}
    assert "2 lines" in breeder.post(LINES, chosen | {"index": 0}).text
    url = breeder.post(LINES, chosen | {"list": "Next"}).url
    assert members() == ["Eston", "Laird"]
    assert "did you mean" in breeder.post(url, {"name": "Next", "lines": "Lairds"}).text
    breeder.post(url, {"name": "Next", "lines": "<b>Max</b>\nLaird"})
    assert members() == ["CDC Maxim", "Laird"]
    breeder.post(LINES, chosen | {"action": "remove_from_list", "list": "Next"})
    winnow("germplasm", "synonyms", "Eston", "E1")
    winnow("germplasm", "list", "next", "E1")
    assert members() == listed(breeder, list_entries__list__id__exact=url.split("/")[-3]) == ["CDC Maxim", "Eston"]


def test_merging_in_the_browser(breeder, client_as, winnow):
    compare = f"{LINES}{line('CDC-Maxim').pk}/compare/?into=CDC+Maxim"
    assert compare in breeder.get(f"{LINES}duplicates/").text
    assert winnow("germplasm", "duplicates").rows[0]["against"] == "They differ in pool."
    merge = compare.replace("compare", "merge")
    viewer = client_as("viewer")
    assert merge in breeder.get(compare).text and merge not in viewer.get(compare).text
    assert viewer.post(merge).status_code == 403
    assert "Merged CDC-Maxim into CDC Maxim" in breeder.post(merge, {"reason": "A typo"}, follow=True).text
    assert "has been merged into" in breeder.get(page("CDC-Maxim")).text
    assert listed(breeder, q="CDC-") == ["CDC Maxim"] and "0 pairs" in breeder.get(f"{LINES}duplicates/").text
    record = Merge.objects.get()
    assert record.actor.startswith("breeder") and viewer.get(page("CDC Maxim")).status_code == 200
    assert viewer.post(f"/admin/breeding/merge/{record.pk}/reverse/").status_code == 403
    assert "line of its own again" in breeder.post(f"/admin/breeding/merge/{record.pk}/reverse/", follow=True).text


def test_the_search_finds_anything_in_the_users_programmes(breeder, client_as, winnow):
    Plot.objects.filter(number="1").update(name="25HOR0001")

    def found(text, client=breeder):
        sections = client.get("/admin/find/", {"q": text}).context["page"].sections
        return {section.title: [str(row[0]) for row in section.rows] for section in sections if section.rows}

    assert found("<b>max") == {"Lines": ["CDC Maxim"]} and found("Liard") == {"Lines": ["Laird"]}
    assert found("pool=B") == {"Lines, by attribute or pedigree": ["CDC-Maxim"]}
    assert found("hor0001") == {"Plots": ["Horsham, plot 1"]}
    titles = [list(found(text)) for text in ("horsham", "yield", "checks", "lines.csv", "%", "\0")]
    assert titles == [["Trials"], ["Traits"], ["Lists"], ["Imports"], [], []]
    assert "CDC-Maxim" in winnow("search", "cdc", "maxim").out
    with pytest.raises(CommandError, match="Nothing in Main matches"):
        winnow("search", "zzz")
    stranger = client_as("manager", Programme.objects.create(name="Other"))
    assert not any(found(text, stranger) for text in ("Max", "Liard", "pool=B", "horsham", "lines.csv"))
    assert "Maxim" not in stranger.get(f"{LINES}duplicates/").text
