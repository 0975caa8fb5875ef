import random
from contextlib import suppress

import pytest
from django.core.management import CommandError

from breeding.lines.merging import merge_lines, reverse_merge
from breeding.models import Germplasm, Merge, Plot
from breeding.models.pedigrees import stored_parents
from breeding.pedigree import find_loops
from core.contributions import line_references
from core.errors import Refusal
from core.models import Import
from core.undo.footprint import keys_to
from tests.breeding.lines.conftest import everything, line

LINES = """line,synonyms,female,male,list,origin,pool
A,Old A,P,Q,both,Syria,R
A,,,,own,,
B,,P,,both,Iran,
C,,,,,,
P,,,,,,
Q,,,,,,
Kid,,A,B,,,
Other,,Q,P,,,
"""


@pytest.fixture
def germplasm(load_lines, load, winnow):
    load_lines(LINES)
    load("trial,plot,line,yield\nT,1,A,1\nT,2,B,2\nT,3,C,3\n")
    return lambda *words: winnow("germplasm", *words)


def test_every_column_that_points_at_a_line_is_declared():
    declared = {(reference.model, reference.field) for reference in line_references()}
    assert declared == {(key.model, key.name) for key in keys_to(Germplasm)}


def test_a_merge_carries_everything_and_is_reversed_exactly(germplasm, programme):
    before = everything()
    assert "would take over" in germplasm("merge", "A", "B", "--dry-run").out and everything() == before
    assert 'keeps its origin "Iran"' in germplasm("merge", "Old A", "B").err
    kept = line("B")
    assert (kept.plots.count(), kept.attributes) == (2, {"origin": "Iran", "pool": "R"})
    assert stored_parents(programme) == {"B": ("P", "Q"), "Kid": ("B", "B"), "Other": ("Q", "P")}
    assert (kept.parentage.cross_type, line("Kid").parentage.cross_type) == ("biparental", "self")
    assert sorted(kept.list_entries.values_list("list__name", flat=True)) == ["both", "own"]
    assert not line("A").list_entries.exists() and line("A") not in Germplasm.objects.listed()
    assert Germplasm.objects.called("A").get() == Germplasm.objects.called("Old A").get() == kept
    germplasm("unmerge", "A")
    assert everything() == before and not Merge.objects.exists()


def test_a_chain_is_reversed_from_its_end(germplasm):
    before = everything()
    germplasm("merge", "A", "B")
    germplasm("merge", "B", "C")
    assert (line("A").merged_into, line("C").plots.count()) == (line("C"), 3)
    with pytest.raises(CommandError, match=r"Reverse them first.*B into C"):
        germplasm("unmerge", "A")
    germplasm("unmerge", "B")
    germplasm("unmerge", "A")
    assert everything() == before


@pytest.mark.parametrize("seed", range(3))
def test_any_merges_reversed_in_any_order_allowed_restore_everything(load_lines, programme, seed):
    chance, names = random.Random(seed), [f"L{n}" for n in range(12)]
    rows = [
        [
            name,
            *(chance.choice([*names[: min(n, 3)], "", ""]) for _ in "fm"),
            chance.choice("xy"),
            chance.choice(["", *"BR"]),
        ]
        for n, name in enumerate(names)
    ]
    load_lines("\n".join(["line,female,male,list,pool", *map(",".join, rows), ""]))
    before = everything()
    while Merge.objects.count() < 4:
        with suppress(Refusal):
            merge_lines(*map(line, chance.sample(names, 2)))
    assert not find_loops(stored_parents(programme)) and not Germplasm.fault_after_undo(programme)
    while merges := list(Merge.objects.all()):
        with suppress(Refusal):
            reverse_merge(chance.choice(merges))
    assert everything() == before


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        (("A", "Other"), "A is P x Q, and Other is Q x P"),
        (("P", "Kid"), "loop: A is a parent of Kid, P is a parent of A"),
        (("B", "P"), "loop: P is a parent of B"),
        (("A", "Old A"), "Both names"),
        (("Otter", "A"), 'no line "Otter"'),
    ],
)
def test_refusals(germplasm, pair, message):
    with pytest.raises(CommandError, match=message):
        germplasm("merge", *pair)
    assert not Merge.objects.exists()


def test_later_work_stays_where_it_is(germplasm, load):
    germplasm("merge", "A", "B")
    assert "Nothing changed" in load("line,plot,trial,yield\nA,1,T,1\nB,2,T,2\nC,3,T,3\n").out
    load("trial,plot,line,yield\nU,1,A,1\n")
    Plot.objects.filter(trial__name="T", number="1").update(germplasm=line("C"))
    assert "and left so: 1 plot" in germplasm("unmerge", "A").out
    assert list(Plot.objects.values_list("germplasm__name", flat=True)) == ["C", "B", "C", "B"]


def test_a_loop_through_a_merged_name_is_refused(germplasm, load):
    germplasm("merge", "Kid", "C")
    with pytest.raises(CommandError, match="C is a parent of P, A is a parent of C, P is a parent of A"):
        load("line,female,male\nP,Kid,\n", kind="pedigree")


def test_a_purdy_file_loads_again_after_its_parents_are_merged(germplasm, load):
    load("line,pedigree\nX,A/Q//Other\n", kind="pedigree")
    germplasm("merge", "A", "C")
    assert "Nothing changed" in load("name,pedigree\nX,A/Q//Other\n", kind="pedigree").out


def test_an_undo_may_leave_neither_rows_under_a_merged_line_nor_a_loop(germplasm, load, winnow):
    load("line,female,male\nKid,C,\n", "--overwrite", kind="pedigree")
    correction = Import.objects.first().pk
    germplasm("merge", "A", "B")
    with pytest.raises(CommandError, match="leave a progeny link under A"):
        winnow("undo", correction, "--discard-edits")
    germplasm("unmerge", "A")
    load("line,female,male\nA,Kid,\n", "--overwrite", kind="pedigree")
    with pytest.raises(CommandError, match="would make the pedigree loop"):
        winnow("undo", correction, "--discard-edits")
