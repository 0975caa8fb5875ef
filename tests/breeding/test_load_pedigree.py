import pytest
from django.core.management import CommandError

from breeding.models import Germplasm
from breeding.models.pedigrees import stored_parents
from breeding.pedigree import find_loops


@pytest.fixture
def load_parents(load):
    return lambda rows, *flags: load("germplasm,female,male\n" + rows, *flags, kind="pedigree")


def test_offspring_may_come_before_parents(load_parents, programme):
    load_parents("D,C,A\nC,A,B\nB,0,NA\nA,,\nS,D,D\nE,ND,unknown\n")
    assert stored_parents(programme) == {"D": ("C", "A"), "C": ("A", "B"), "S": ("D", "D"), "E": ("ND", "")}


def test_a_padded_name_is_the_registered_line(winnow, write, programme):
    Germplasm.objects.bulk_create(Germplasm(programme=programme, name=name) for name in "ABC")
    winnow("load", "pedigree", write('line,mother,father\nC," A ",B\u00a0\n'))
    assert stored_parents(programme) == {"C": ("A", "B")}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("X,X,A\n", "row 2.*X is its own parent"),
        ("P,Q,\nQ,P,\n", "Q is a parent of P, P is a parent of Q"),
        ("C,A,B\nC,A,D\n", "row 3.*other parents in row 2"),
        (",A,B\n", "row 2.*has no name"),
    ],
)
def test_an_impossible_pedigree_is_refused(load_parents, rows, message):
    with pytest.raises(CommandError, match=message):
        load_parents(rows)
    assert not Germplasm.objects.exists()


def test_a_loop_through_stored_links_is_refused(load_parents):
    load_parents("Q,P,\n")
    with pytest.raises(CommandError, match="the pedigree loops"):
        load_parents("P,Q,\n")


def test_a_skipped_row_registers_no_line(load_parents):
    load_parents("X,X,Y\nC,A,B\n", "--skip-bad-rows")
    assert list(Germplasm.objects.values_list("name", flat=True)) == ["A", "B", "C"]


def test_a_parent_is_filled_freely_but_replaced_only_on_request(load_parents, programme):
    load_parents("C,A,\n")
    assert "male parent but no female" in load_parents("C,,B\n").err
    with pytest.raises(CommandError, match="the stored male parent of C is B, not D"):
        load_parents("C,A,D\n")
    load_parents("C,A,D\n", "--overwrite")
    assert stored_parents(programme) == {"C": ("A", "D")}


def test_parents_could_refer_to_the_id_or_the_name(load):
    with pytest.raises(CommandError, match="could be in id or name"):
        load("id,name,dam,sire\n3,C,1,2\n", kind="pedigree")


def test_depth_is_no_limit():
    assert find_loops({f"L{n}": (f"L{n + 1}",) for n in range(5000)}) == []
