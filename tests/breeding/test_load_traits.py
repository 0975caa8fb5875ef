from collections import Counter

import pytest
from django.core.management import CommandError

from breeding.models import Trait
from breeding.trait_files.plain import ROLES
from core.models import Import, Programme
from tests.breeding.small_trials import observe, plots
from tests.reference import reference


@pytest.fixture
def load_traits(load):
    return lambda content, *flags: load(content, *flags, kind="traits")


def test_every_detail_is_stored(load_traits):
    load_traits("Trait;Unit;Min;Max;Direction;Collapse\nrust;score;0;9,5;Lower is better;Maximum\n")
    details = Trait.objects.values_list("name", "unit", "minimum", "maximum", "direction", "collapse").get()
    assert details == ("rust", "score", 0, 9.5, "lower", "max")


def test_a_bare_list_of_names_is_enough(load_traits):
    load_traits("trait name\nplant height\nseed weight\n")
    assert list(Trait.objects.values_list("name", flat=True)) == ["plant height", "seed weight"]


def test_a_column_that_is_not_read_is_named(load_traits):
    assert "Not read: goal" in load_traits("name,goal\nrust,low\n").err


def test_the_decimal_mark_can_be_given(load_traits):
    load_traits("name;max\nyield;12.000\n", "--decimal", "comma")
    assert Trait.objects.get().maximum == 12000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,min,max\nrust,9,1\n", 'row 2, column "min": the minimum .9. is above'),
        ("name,direction\nrust,sideways\n", "is not one of higher, lower"),
        ("name,unit\nrust,%\nRust,score\n", "row 3.*described differently in row 2"),
        ("name,max\nrust,many\n", '"many" is not a number'),
    ],
)
def test_bad_details_are_refused(load_traits, content, message):
    with pytest.raises(CommandError, match=message):
        load_traits(content)
    assert not Trait.objects.exists()


def test_a_direction_is_reversed_only_on_request(load_traits):
    load_traits("name,direction\nrust,higher\n")
    with pytest.raises(CommandError, match="the stored direction of rust"):
        load_traits("name,direction\nrust,lower\n")
    load_traits("name,direction\nrust,lower\n", "--overwrite")
    assert Trait.objects.get().lower_is_better


def test_a_trait_registered_by_a_trial_can_be_described_later(load, load_traits):
    load("line,rust\nA,3\nB,12\n")
    assert "1 stored value outside" in load_traits("name,direction,max\nRust,lower,9\n").err
    assert Trait.objects.get().lower_is_better


EVERY_KIND = (
    "name,kind,unit,min,max,categories,formula,ontology id\n"
    "filling,,days,,,,{ripe day} - sown,\n"
    "sown,date,,1 May 2024,30/06/2024,,,\n"
    "ripe day,date,,,,,,CO_1:1\n"
    "=rust,ordinal,,,,none | some | much,,\n"
    "size,,,,,<=5 | >5 = large,,\n"
    '-pods,nominal,,,,"a, b |",,\n'
    "remark,text,,,,,,\n"
    "cold,numeric,C,-5.5,0,,,\n"
)


def definitions(programme):
    return list(programme.traits.values_list(*ROLES))


def test_every_kind_is_read(load_traits):
    load_traits(EVERY_KIND)
    traits = {trait.name: trait for trait in Trait.objects.all()}
    assert traits["sown"].range_fault(19904 + 1) == "2024-07-01 is above the maximum of 2024-06-30 for sown"
    assert traits["=rust"].categories == "1=none | 2=some | 3=much"
    assert (traits["size"].kind, traits["size"].meanings()) == ("categorical", {"<=5": "", ">5": "large"})
    assert [traits["=rust"].read(text).value for text in ("2", "2.0", "SOME", "2=some")] == [2] * 4
    with pytest.raises(ValueError, match="not a category of =rust: 1, 2, 3"):
        traits["=rust"].read("4")


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_export_loads_back(load_traits, winnow, programme, tmp_path, suffix):
    load_traits(EVERY_KIND)
    winnow("export", "traits", "--output", path := tmp_path / f"traits.{suffix}")
    winnow("load", "auto", path, "--programme", "Empty", "--create-missing")
    assert definitions(Programme.objects.get(name="Empty")) == definitions(programme)


def test_all_faults_of_kinds_and_formulas_are_listed_at_once(load_traits):
    rows = ["a,,,b + 1,", "b,,,a * 2,", "c,,,nothing,", "d,ordinal,1=x | y,,", "e,text,,,5", "f,,red/blue,,"]
    with pytest.raises(CommandError) as refusal:
        load_traits("\n".join(["name,kind,categories,formula,max", *rows, "g,numeric,x | y,,", "h,date,,,100", ""]))
    causes = ("a needs b, which needs a", "b needs a", '"nothing"', '"y" is not', "no minimum or maximum")
    causes += ("put a | between", "only ordinal and categorical", "not a date")
    for row, (line, cause) in enumerate(zip(str(refusal.value).splitlines(), causes, strict=False), start=2):
        assert f"row {row}, column" in line and cause in line
    assert row == 9


def test_a_formula_over_a_skipped_row_is_skipped_too(load_traits):
    load_traits("name,formula,max\nc,b,\nb,a,\na,,many\nd,,\n", "--skip-bad-rows")
    assert list(Trait.objects.values_list("name", flat=True)) == ["d"]


def test_overwriting_cannot_strand_stored_values(load_traits, programme):
    load_traits("name,categories\ncolour,red | blue\n")
    observe(plots(programme, [{}])[0], Trait.objects.get(), "red")
    with pytest.raises(CommandError, match="stored values of colour are red"):
        load_traits("name,categories\ncolour,blue | green\n", "--overwrite")
    load_traits("name,categories\ncolour,red | green\n", "--overwrite")
    assert Trait.objects.get().categories == "red | green"


def test_an_undo_restores_definitions_but_keeps_what_a_formula_names(load_traits, winnow, programme):
    load_traits("name,unit\na,g\nb,g\n")
    before = definitions(programme)
    load_traits("name,unit,formula\na,kg,\nc,,a + b\n", "--overwrite")
    first, second = Import.objects.order_by("pk")
    winnow("undo", second.pk)
    assert definitions(programme) == before
    winnow("trait", "add", "typed", "--formula", "2 * a")
    winnow("undo", first.pk)
    assert list(Trait.objects.values_list("name", flat=True)) == ["a", "typed"]


def test_an_undo_cannot_turn_stored_dates_into_numbers(load_traits, winnow, programme):
    load_traits("name\nsown\n")
    load_traits("name,kind\nsown,date\n", "--overwrite")
    observe(plots(programme, [{}])[0], Trait.objects.get(), 19000)
    with pytest.raises(CommandError, match="sown has values, so it stays date"):
        winnow("undo", Import.objects.latest("pk").pk)


def test_both_forms_of_field_books_trait_file_give_the_same_ten_traits(winnow, programme):
    winnow("load", "auto", reference("formats/fieldbook/traits_csv.trt"))
    assert "unchanged: traits 10" in winnow("load", "auto", reference("formats/fieldbook/traits_json.trt")).out
    traits = {trait.name: trait for trait in Trait.objects.all()}
    assert len(traits) == 10 and len(traits["color"].meanings()) == 12
    assert (traits["lodging"].unit, traits["lodging"].minimum, traits["lodging"].maximum) == ("%", 0, 100)
    assert (traits["flowering"].kind, traits["picture"].kind) == ("date", "text")
    assert traits["insect damage"].read("FALSE").value == 0


def test_a_trait_file_for_field_book_keeps_kinds_ranges_and_categories(load_traits, winnow):
    load_traits(EVERY_KIND + "shape,,,,,round/oval | flat,,\n")
    load_traits(winnow("trait", "fieldbook").out, "--programme", "Other")
    found = {trait.name: trait for trait in Trait.objects.filter(programme__name="Other")}
    for trait in Trait.objects.filter(programme__name="Main", formula=""):
        twin = found.pop(trait.name)
        assert (twin.kind, list(twin.meanings())) == (trait.kind, list(trait.meanings()))
        assert trait.is_date or (twin.minimum, twin.maximum) == (trait.minimum, trait.maximum)
    assert not found


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"traits": [\n{"name": "a",}]}', "row 2: this is not valid JSON"),
        ('{"fields": []}', 'no list of "traits"'),
        ('{"traits": [{"name": "a"}]}', 'column "format": the trait has no format'),
    ],
)
def test_bad_json_is_refused(load_traits, content, message):
    with pytest.raises(CommandError, match=message):
        load_traits(content)


def test_a_crop_ontology_dictionary(winnow, programme):
    printed = winnow("load", "auto", reference("formats/traits/crop_ontology_soybean_td.csv"))
    kinds = Counter(Trait.objects.values_list("kind", flat=True))
    assert kinds == {"numeric": 48 + 6, "ordinal": 22, "categorical": 13, "date": 1}
    aphids, anthracnose = Trait.objects.get(ontology_id="CO_336:0000268"), Trait.objects.get(name="ANTHR_Est_1to5")
    assert (aphids.minimum, aphids.maximum, aphids.unit) == (0, 100, "%")
    assert (anthracnose.kind, list(anthracnose.meanings()), anthracnose.unit) == ("categorical", ["1", "2", "3"], "")
    assert Trait.objects.get(name="BAW_Est_1to5").meanings()["5"] == "81=100% defoliated"
    assert "were not read, for TwinT_Est_mmdd" in printed.err


def test_a_dictionarys_categories_follow_their_numbers_and_not_their_columns(load_traits):
    load_traits("Category 10,Category 2,Category 1,Scale class,Variable name\nhigh,medium,low,Ordinal,vigour\n")
    assert Trait.objects.get().categories == "1=low | 2=medium | 3=high"
