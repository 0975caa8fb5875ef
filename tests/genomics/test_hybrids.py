"""Lines that take their genotype from their parents."""

import numpy as np
import pytest

from tests.genomics.files import inbreds, table

PARENTS = "line,m1,m2,m3,m4,m5\nA,0,0,2,1,2\nB,0,2,2,0,NA\nSampled,2,2,2,2,2\n"
PEDIGREE = (
    "germplasm,female,male,cross type\nF1,A,B,F1\nRIL,A,B,\nSampled,A,B,F1\nHalf,A,Untyped,F1\nDH,A,B,doubled haploid\n"
)


@pytest.mark.parametrize(("hybrids", "inferred"), [("marked", ["F1"]), ("all", ["F1", "RIL"]), ("none", [])])
def test_only_an_f1_of_two_typed_parents_is_inferred_and_a_sample_comes_first(
    load, winnow, write, exported, hybrids, inferred
):
    load(PARENTS)
    winnow("load", "pedigree", write(PEDIGREE), "--create-missing")
    typed = {"A": "00212", "B": "0220.", "Sampled": "22222"}
    assert exported("chip", "--consensus", "--hybrids", hybrids) == typed | dict.fromkeys(inferred, "012..")


def test_inferred_hybrids_train_and_are_scored_as_if_they_had_been_typed(load, winnow, write):
    random, parents = np.random.default_rng(2), inbreds(12, 60)
    crosses = [(female, male) for female in range(6) for male in range(6, 12)]
    hybrids = np.array([(parents[female] + parents[male]) // 2 for female, male in crosses])
    values = hybrids @ random.normal(size=60) + random.normal(size=len(crosses))
    load(table(parents, "P"))
    links = "".join(f"H{n},P{female},P{male},F1\n" for n, (female, male) in enumerate(crosses))
    winnow("load", "pedigree", write(f"germplasm,female,male,type\n{links}"), "--create-missing")
    plots = "".join(f"H{n},{value}\n" for n, value in enumerate(values[:30]))
    winnow("load", "trials", write(f"line,yield\n{plots}"), "--create-missing")

    assert "parents' calls give the genotypes of 36 lines" in winnow("run", "gebv", "--model", "gblup").err
    inferred = winnow("export", "run", "gebv", "gebvs").rows
    load(table(hybrids, "H"), "--same-alleles")
    assert "parents' calls" not in winnow("run", "gebv", "--model", "gblup").err
    assert winnow("export", "run", "gebv", "gebvs").rows == inferred
    assert len(inferred) == 48
