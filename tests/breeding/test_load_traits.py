import pytest
from django.core.management import CommandError

from breeding.models import Trait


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
