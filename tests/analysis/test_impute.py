"""Imputation by command, on simulated lines."""

import numpy as np
import pytest
from django.core.management import CommandError

from analysis.deriving import bring_up_to_date
from analysis.models import Run
from core.models import User
from core.progress import Reporter
from core.sections import Link
from genomics.calls import read_typed
from genomics.derived import find_set
from genomics.formats.packing import UNPHASED
from genomics.models import Panel
from tests.analysis.methods.imputation.material import Population, calls
from tests.genomics.files import vcf

MARKERS = 700
ON_ARRAY = np.arange(MARKERS) % 2 == 0
TEXT = np.array(["0/0", "0/1", "1/1", "./."])


@pytest.fixture
def population():
    return Population(MARKERS)


@pytest.fixture
def load(winnow, programme, write, population):
    """Markers come in a shuffled order, and every other panel than `dense` swaps REF and ALT at some."""

    def load_lines(panel, lines, markers=None):
        places, records = population.map, []
        for marker in np.random.default_rng(len(panel)).permutation(np.arange(MARKERS)[markers].ravel()):
            alleles, row = [places.ref[marker], places.alt[marker]], np.array([own[marker] for own in lines.values()])
            if panel != "dense" and marker % 3 == 0:
                alleles, row = alleles[::-1], np.where(row < 0, -1, 2 - row)
            site = places.chromosomes[marker], str(places.positions[marker]), places.names[marker]
            records.append(" ".join([*site, *alleles, *TEXT[row]]))
        file = write(vcf(" ".join(lines), *records), "calls.vcf")
        winnow("load", "genotypes", file, "--panel", panel, "--create-missing")

    return load_lines


def named(prefix, rows):
    return {f"{prefix}{number:02d}": row for number, row in enumerate(rows)}


def stored(*names):
    call_set = find_set(Panel.objects.get(name="dense"), "imputed")
    return read_typed(call_set, [call_set.samples().get(name=name).pk for name in names], MARKERS)


def test_panels_are_filled_and_lifted_and_later_samples_join(winnow, load, population, client):
    dense_truth = calls(np.concatenate([population.founders, population.progeny(32, selfings=4)]))
    dense, truth = population.with_gaps(dense_truth), calls(population.progeny(8, selfings=1))
    load("dense", named("D", dense) | {"Sparse": np.where(np.arange(MARKERS) % 3, -1, truth[0])})
    load("array", named("A", truth), ON_ARRAY)

    printed = winnow("run", "impute", "--panel", "dense", "--lift", "array")

    run = printed.last_line
    assert "imputed@1" in printed.out
    filled, lifted = stored(*named("D", dense)), stored(*named("A", truth))
    assert (filled.calls == dense)[dense >= 0].all()
    assert (filled.calls == dense_truth)[dense < 0].mean() > 0.93
    assert (lifted.calls == truth)[:, ON_ARRAY].all()
    assert (lifted.calls == truth)[:, ~ON_ARRAY].mean() > 0.9
    assert np.corrcoef(lifted.dosages[:, ~ON_ARRAY].ravel(), truth[:, ~ON_ARRAY].ravel())[0, 1] > 0.95
    assert ((lifted.phase != UNPHASED) == (lifted.calls == 1)).all()
    assert (stored("Sparse").calls == truth[0]).mean() > 0.85
    samples = {row["sample"]: row for row in winnow("export", "run", run, "samples").rows}
    assert {name for name, row in samples.items() if row["in_reference"] == "true"} == set(named("D", dense))
    assert (samples["A00"]["typed"], samples["A00"]["imputed"], samples["A00"]["doubt"]) == ("350", "350", "")
    overall = [row for row in winnow("export", "run", run, "accuracy").rows if row["by"] == "all"]
    assert [row["use"] for row in overall] == ["Filling dense", "Lifting array", "Lifting sparse samples of dense"]
    assert all(float(row["concordance"]) > float(row["baseline"]) + 0.15 for row in overall)
    markers = winnow("export", "run", run, "markers").rows
    assert [row["marker"] for row in markers] == population.map.names
    assert [int(row["imputed_calls"]) for row in markers[:2]] == np.add((dense[:, :2] < 0).sum(axis=0), [0, 9]).tolist()
    assert winnow("run", "impute", "--panel", "dense", "--lift", "array").last_line == run

    few = np.where(np.arange(MARKERS) < 40, truth[2], -1)
    stranger = 2 * population.rng.integers(0, 2, MARKERS)
    late = {"Again": truth[1], "Mirrored": 2 - dense_truth[20], "Stranger": stranger, "Few": few}
    load("array", named("B", calls(population.progeny(20, selfings=4))) | late, ON_ARRAY)
    load("dense", {"New": population.with_gaps(truth[3])})
    call_set = Run.objects.get(pk=run).derivation.call_set

    [extension] = bring_up_to_date(call_set, Reporter())

    np.testing.assert_array_equal(stored("Again"), stored("A01"))
    assert (stored("New").calls == truth[3]).mean() > 0.99
    assert set(call_set.members.exclude(doubt="").values_list("sample__name", flat=True)) == late.keys() - {"Again"}
    assert any("bad fit" in note and "Mirrored, Stranger" in note for note in extension.notes)
    assert bring_up_to_date(call_set, Reporter()) == []
    client.force_login(User.objects.create_superuser("admin"))
    for each in (Run.objects.get(pk=run), extension):
        winnow("reproduce", each.pk)
        assert "Accuracy by chromosome" in client.get(Link.to(each).url).text


def test_a_reference_of_two_parents_lifts_their_progeny_and_says_what_it_cannot_know(winnow, load, population):
    population.founders = population.founders[:2]
    truth = calls(population.progeny(4, selfings=1))
    typed = ON_ARRAY & (population.chromosome < 6)
    load("dense", named("P", calls(population.founders)))
    load("array", named("A", truth) | {"Failed": np.full(MARKERS, -1)}, typed)

    notes = winnow("run", "impute", "--panel", "dense", "--lift", "array").err

    lifted = stored(*named("A", truth)).calls
    assert (lifted == truth)[:, population.chromosome < 6].mean() > 0.97
    assert (lifted[:, population.chromosome == 6] == -1).all()
    for words in ("Lifting array: accuracy could not be measured", "chromosomes: chr7", "of Failed", "Still missing"):
        assert words in " ".join(notes.split())
    with pytest.raises(CommandError, match="imputed already"):
        winnow("run", "impute", "--panel", "dense", "--calls", "imputed")
    with pytest.raises(CommandError, match="is the dense panel"):
        winnow("run", "impute", "--panel", "dense", "--lift", "dense")
