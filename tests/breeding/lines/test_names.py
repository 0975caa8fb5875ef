import pytest
from django.core.management import CommandError
from django.db import IntegrityError, transaction

from breeding.importers.germplasm import GermplasmOptions
from breeding.lines import spelling
from breeding.lines.duplicates import alike_names
from breeding.models import Germplasm, Synonym
from breeding.models.pedigrees import stored_parents
from core.loading import load_files
from tests.breeding.lines.conftest import line


@pytest.fixture
def load_child(winnow, write, load_lines):
    """Loads a child of the given mother, and returns the line that she was taken for."""
    load_lines("line,synonyms\nKid,\nCDC O'Neil-2,Neil\n3156-11 AGL,\n1-11,\nAB 1,\nAB-1,\nX77.2,\n")

    def mother(name, *flags):
        winnow("load", "pedigree", write(f"line,female,male\nKid,{name},\n"), *flags)
        return stored_parents(line("Kid").programme)["Kid"][0]

    return mother


@pytest.mark.parametrize("name", ["Neil", "CDC\u00a0O\u2019Neil\u20132", " CDC O'Neil-2 "])
def test_a_synonym_or_typographic_variant_is_the_line(load_child, name):
    assert load_child(name, "--create-missing") == "CDC O'Neil-2"
    assert Synonym.objects.count() == 1


@pytest.mark.parametrize(
    ("name", "meant"), [("X3156.11_AGL", "3156-11 AGL"), ("cdc_oneil2", "CDC O'Neil-2"), ("77-2", "X77.2")]
)
def test_a_loose_match_is_made_on_request_and_remembered(load_child, name, meant):
    with pytest.raises(CommandError, match=f'did you mean "{meant}".*--match-loosely'):
        load_child(name)
    assert load_child(name, "--match-loosely") == meant
    assert Germplasm.objects.called(name).get().name == meant


@pytest.mark.parametrize(
    ("name", "message"), [("11-1", "unknown line"), ("111", "unknown line"), ("ab1", "could be the line AB 1 or AB-1")]
)
def test_a_loose_match_is_never_a_guess(load_child, name, message):
    with pytest.raises(CommandError, match=message):
        load_child(name, "--match-loosely")


@pytest.mark.parametrize("keep", [[], ["--keep-spellings"]])
def test_a_renamed_spelling_is_kept_only_on_request(load_child, keep):
    assert load_child("Niel", "--rename", "Niel=Neil", *keep) == "CDC O'Neil-2"
    assert Synonym.objects.filter(name="Niel").exists() == bool(keep)


def test_two_typographies_in_one_file_make_one_line(load_lines):
    load_lines("line\nD'or-1\nD\u2019or\u20131\n")
    assert Germplasm.objects.count() == 1


def test_new_lines_are_listed_with_their_near_matches(load_lines, write, programme):
    load_lines("line\nNekota\nWesley\n")
    [load] = load_files(programme, "germplasm", [write("line\nNekouta\nJagger\n")], GermplasmOptions())
    assert [(name, near) for _, name, near in load.unknown_names] == [("Nekouta", ["Nekota"]), ("Jagger", [])]
    assert 'like "Nekota"' in load.warnings[0]


@pytest.mark.parametrize("budget", [0, 10**6])
def test_a_slip_at_either_end_is_found_by_both_searches(monkeypatch, budget):
    monkeypatch.setattr(spelling, "_MOST_COMPARISONS", budget)
    known = {f"Redberry {n} AGL": f"line {n}" for n in range(500)}
    found = spelling.near_matches(["Bedberry 123 AGL", "Redberry 321 AGK"], known)
    assert [near[0] for near in found] == ["line 123", "line 321"]


def test_the_database_keeps_lines_and_synonyms_apart(load_lines, programme):
    load_lines("line,synonym\nA,S\nB,\n")
    for clash in (
        lambda: Germplasm.objects.create(programme=programme, name="S"),
        lambda: Germplasm.objects.filter(name="B").update(name="S"),
        lambda: Synonym.objects.create(programme=programme, germplasm=line("A"), name="B"),
        lambda: Synonym.objects.create(programme=programme, germplasm=line("B"), name="S"),
    ):
        with pytest.raises(IntegrityError), transaction.atomic():
            clash()


def test_a_synonym_of_another_line_is_left_out(load_lines):
    printed = load_lines("line,synonyms\nA,B; mine; ours\nB,ours\n")
    assert "it is a name of B" in printed.err and "to another line too" in printed.err
    assert list(Synonym.objects.values_list("germplasm__name", "name")) == [("A", "mine")]


def test_alike_names():
    apart = ["B73/MO17", "MO17/B73", "1-11", "11-1", "PHN82", "PHP82", "Yuma 1", "Yuma 2", "Karla/Karlo", "Karlo/Karla"]
    names = [*apart, "DKC 64-69", "DKC64-69", "007", "7", "Nekota", "Nekouta", "X31.1", "31-1"]
    pairs = {pair[:2] for pair in alike_names({name: name for name in names})}
    assert pairs == {("DKC 64-69", "DKC64-69"), ("007", "7"), ("Nekota", "Nekouta"), ("31-1", "X31.1")}
