from fractions import Fraction as F

import pandas as pd
import pytest
from django.core.management import CommandError

from breeding.models import Germplasm, GermplasmList, Parentage, Synonym
from breeding.models.pedigrees import stored_parents
from breeding.pedigree import founder_shares
from core.models import Import, Programme
from tests.breeding.lines.conftest import everything, line
from tests.reference import reference

TABLE = '''Name,Synonyms,Stage,List,Pedigree,Market class,GENUS,ORIGCTY,COLLDATE,LATITUDE,attribute:line
=1+1,"Sum; ""One, two""",F4,Crosses,A//B*2/007,large red,Lens,ind,1987----,261060N,x
007,Bond,,Crosses,Unknown,0,,,19870300,,
A,,released,Checks,Bulk (1999),NA,,,5 March 1987,10----S,
B,,,Checks,Bond/A,,,,,,
'''


def test_a_germplasm_table(load_lines, programme):
    assert "not parsed" in load_lines(TABLE, "--list", "All").err
    first = line("=1+1")
    assert [synonym.name for synonym in first.synonyms.all()] == ["One, two", "Sum"]
    read = [first.attribute(name) for name in ("market_class", "STAGE", "origcty", "DECLATITUDE", "line", "other")]
    assert read == ["large red", "F4", "IND", "26.183333", "x", ""]
    assert [line(name).passport["COLLDATE"] for name in ("=1+1", "007", "A")] == ["1987", "1987-03", "1987-03-05"]
    assert (line("007").attributes, line("A").attributes) == ({"Market class": "0"}, {})
    assert line("A").attribute("DECLATITUDE") == "-10"
    lists = {row.name: [entry.germplasm.name for entry in row.entries.all()] for row in GermplasmList.objects.all()}
    assert lists == {"All": ["=1+1", "007", "A", "B"], "Checks": ["A", "B"], "Crosses": ["=1+1", "007"]}
    parents = {"=1+1": ("A", "B*2/007"), "B*2/007": ("B", "B/007"), "B/007": ("B", "007"), "B": ("007", "A")}
    assert stored_parents(programme) == parents
    assert line("B*2/007").parentage.cross_type == "backcross"
    assert Germplasm.objects.listed().count() == 4


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_exports_load_back(load_lines, winnow, tmp_path, suffix):
    load_lines(TABLE)
    kinds = {"germplasm": "germplasm", "lists": "germplasm", "pedigree": "pedigree"}
    for name, kind in kinds.items():
        winnow("export", name, "--output", path := tmp_path / f"{name}.{suffix}", "--programme", "Main")
        copy = Programme.objects.create(name=f"copy of {name}")
        winnow("load", kind, path, "--create-missing", "--programme", copy.name)
        assert winnow("export", name, "--programme", copy.name).out == winnow("export", name, "--programme", "Main").out
        assert "Nothing changed" in winnow("load", kind, path, "--programme", "Main").out
    fields = ("name", "stage", "attributes", "passport", "pedigree", "intermediate")
    original, loaded = (Germplasm.objects.filter(programme__name=name) for name in ("Main", "copy of germplasm"))
    assert list(loaded.values_list(*fields)) == list(original.values_list(*fields))


def test_a_value_is_added_freely_but_replaced_only_on_request_and_all_can_be_undone(load_lines, winnow):
    empty = everything()
    load_lines(TABLE)
    before = everything()
    second = "line,market_class,pool,stage,female,male,synonym\nSum,small,B,,B,,Two\n"
    with pytest.raises(CommandError, match=r'(?s)row 2, column "market_class".*"large red", not "small".*is A, not B'):
        load_lines(second)
    load_lines(second, "--overwrite")
    assert (line("=1+1").attributes, line("=1+1").stage) == ({"Market class": "small", "pool": "B", "line": "x"}, "F4")
    for state in (before, empty):
        winnow("undo", Import.objects.filter(undone_at=None).first().pk)
        assert everything() == state


def test_every_bad_passport_value_is_listed_or_skipped(load_lines):
    bad = {"ACQDATE": "20160230", "ORIGCTY": "India", "LATITUDE": "26.18", "DECLONGITUDE": "191", "SAMPSTAT": "450"}
    table = f"ACCENUMB,{','.join(bad)}\nBad,{','.join(bad.values())}\nGood,2016,IND,,-3.5,410.0\n"
    with pytest.raises(CommandError) as refusal:
        load_lines(table)
    assert all(f'row 2, column "{heading}"' in str(refusal.value) for heading in bad)
    load_lines(table, "--skip-bad-rows")
    assert Germplasm.objects.get().passport["SAMPSTAT"] == "410"


def test_a_stray_spelling_joins_its_list_but_is_only_pointed_out_in_an_attribute(load_lines):
    printed = load_lines("line,list,pool\nA,Checks,B\nB,Checks,B\nC,CHECKS.,b\n")
    assert GermplasmList.objects.get().entries.count() == 3
    assert '"b" and "B"' in printed.err and line("C").attribute("pool") == "b"


def test_ordinary_words_are_attributes_outside_a_passport_table(load_lines):
    load_lines("line,Storage,Latitude\nA,cold room,26.5\n")
    assert line("A").attributes == {"Storage": "cold room", "Latitude": "26.5"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("line,pool\nA,B\nA,R\n", "row 2.*another pool in row 3"),
        ("line,pool,Pool\nA,B,R\n", "columns 2 and 3"),
        ("line,mother,papa\nA,,\n", "no column for the male parent"),
        ("line,female,male\nA,Typo,\n", 'unknown line "Typo"'),
        ("line,synonym,female,male\nP,Old P,Q,\nQ,,Old P,\n", "Q is a parent of P, P is a parent of Q"),
        ("line,pedigree\nB,\nA,B//A/B\n", "A is a parent of A/B, A/B is a parent of A"),
        ("line,female,male,cross type\nA,,,\nB,,,\nC,A,B,self\n", "a selfed line has one parent"),
        ("line,female,male,cross type\nC,,,magic\n", "not a type of cross"),
    ],
)
def test_refusals(load_lines, table, message):
    with pytest.raises(CommandError, match=message):
        load_lines(table)
    assert not Germplasm.objects.exists()


def test_types_of_cross(load):
    load(
        "progeny,female,male,type\nS,A,,self\nT,A,A,\nO,A,,open pollinated\nU,A,,\nC,A,B,\nD,C,A,BC\n", kind="pedigree"
    )
    types = {"S": "self", "T": "self", "O": "open", "U": "", "C": "biparental", "D": "backcross"}
    assert dict(Parentage.objects.values_list("germplasm__name", "cross_type")) == types
    assert line("S").parentage.male == line("A")


def test_row_order_changes_no_share(load, programme):
    load("line,female,male\nD,C,A\nC,A,B\nB,,\nA,,\nE,D,\n", kind="pedigree")
    assert founder_shares("D", stored_parents(programme)) == {"A": F(3, 4), "B": F(1, 4)}
    assert founder_shares("E", stored_parents(programme)) == {"": F(1, 2), "A": F(3, 8), "B": F(1, 8)}


def test_a_cross_that_is_grown_becomes_a_listed_line(load):
    load("line,pedigree\nX,A/B//C\nAB,A/B\n", kind="pedigree")
    assert line("A/B").intermediate and line("AB").parentage.female == line("A")
    load("line,yield\nA/B,3\n")
    assert not line("A/B").intermediate


def test_the_barley_passports(winnow, programme):
    assert "warning" not in winnow("load", "germplasm", reference("formats/passport/mcpd_barley.csv")).err
    assert (Germplasm.objects.count(), Germplasm.objects.filter(passport__has_key="DECLATITUDE").count()) == (32, 9)
    read = [
        line("CACTUAR-2001").passport[key] for key in ("ORIGCTY", "DECLATITUDE", "DECLONGITUDE", "ACQDATE", "SAMPSTAT")
    ]
    assert read == ["IND", "26.183333", "91.733333", "2016-02-25", "410"]


def test_the_wheat_and_cassava_pedigrees(winnow, programme):
    printed = winnow("load", "pedigree", reference("formats/pedigree/purdy_wheat.csv"), "--create-missing")
    parents = stored_parents(programme)
    assert founder_shares("KS06O3A~50-3", parents) == {"OVERLEY": F(7, 8), "AMADINA": F(1, 8)}
    assert founder_shares("T149", parents) == {"T118": F(1, 2), "T812": F(3, 8), "Karl": F(1, 8)}
    expected = {"TAM-107": F(1, 4), "TX78V3630": F(1, 8), "CTK78": F(1, 8), "TX87V1233": F(1, 2)}
    assert founder_shares("TAM 111", parents) == expected
    assert parents["Trego"] == ("KS87H325", "Rio Blanco")
    assert parents.keys().isdisjoint({"Kharkof", "NE06469", "Dumas", "N02Y5106", "TX97D6377", "NE05548", "G991324"})
    assert line("Dumas").pedigree == "WI90-425//N84-0758//WI81-297-3" and "not parsed" in printed.err

    winnow("load", "pedigree", reference("formats/pedigree/breedbase_pedigree_upload.txt"), "--create-missing")
    types = Parentage.objects.filter(germplasm__name__startswith="TMS14").values_list("cross_type", flat=True)
    assert list(types) == ["biparental", "open", "biparental", "biparental"]


def test_maize_hybrids_that_are_their_own_parent(winnow, programme):
    command = ("load", "pedigree", reference("programmes/g2f_maize/hybrid_parents.csv.gz"), "--create-missing")
    with pytest.raises(CommandError, match="1319YHR is its own parent"):
        winnow(*command)
    assert winnow(*command, "--skip-bad-rows").err.count("is its own parent") == 168
    assert stored_parents(programme)["2369/DK3IIH6"] == ("2369", "DK3IIH6")


def test_lentil_lines_join_the_names_of_their_plots(winnow, load_lines):
    entries = pd.read_csv(reference("programmes/agile_lentil/plots.csv.gz")).drop_duplicates("Entry")
    load_lines(entries[["Name"]].to_csv(index=False))
    winnow("load", "germplasm", reference("programmes/agile_lentil/lines.csv.gz"), "--match-loosely")
    assert Germplasm.objects.count() == Synonym.objects.count() == 324
    joined = {line.name: int(line.attribute("Entry")) for line in Germplasm.objects.all()}
    assert joined == dict(zip(entries.Name, entries.Entry, strict=True))
