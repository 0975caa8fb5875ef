import numpy as np

from analysis.methods.imputation import map_places, stretches
from analysis.methods.imputation.places import STRETCH_MARKERS

NAN = np.nan


def places(chromosome, megabases, centimorgans):
    place, unit = map_places(np.array(chromosome), np.array(megabases) * 1e6, np.array(centimorgans, float))
    return np.nan_to_num(place, nan=-99).round(6).tolist(), unit


def test_base_pairs_serve_without_a_genetic_map_and_centimorgans_without_a_physical_one():
    assert places([0, 0, 0, -1], [1, 3, NAN, 5], [NAN] * 4) == ([1, 3, -99, -99], "Mb")
    assert places([0, 0, 1], [NAN] * 3, [0, 7, NAN]) == ([0, 7, -99], "cM")


def test_a_partial_genetic_map_places_the_other_markers():
    chromosome, megabases = [0, 0, 0, 0, 0, 0, 1, 1], [1, 2, 3, 4, 6, NAN, 1, 2]
    assert places(chromosome, megabases, [NAN, 10, NAN, 14, NAN, 11, NAN, NAN]) == ([8, 10, 12, 14, 18, 11, 2, 4], "cM")


def test_a_genetic_map_that_is_reversed_disordered_or_all_zero_keeps_unmapped_markers_in_order():
    assert places([0] * 4, [1, 2, 3, 4], [20, NAN, 10, NAN])[0] == [20, 15, 10, 5]
    assert places([0] * 6, [0, 1, 2, 3, 4, 6], [0, 4, NAN, NAN, 2, 6])[0] == [0, 4, 3, 3, 2, 6]
    assert places([0, 0, 1, 1], [1, 2, 1, 3], [0, 2, 0, 0])[0] == [0, 2, 2, 6]


def test_stretches_hold_whole_chromosomes_in_map_order_and_keep_unplaced_markers_apart():
    chromosome = np.r_[np.zeros(STRETCH_MARKERS + 1, int), 2, 1, 2, 1, -1]
    place = np.r_[np.arange(STRETCH_MARKERS + 1.0), 9, 5, 3, NAN, NAN]
    unplaced, long, scaffolds = stretches(chromosome, place)
    assert len(long) == STRETCH_MARKERS + 1
    assert (scaffolds.columns - len(long)).tolist() == [1, 2, 0]
    assert (unplaced.columns - len(long)).tolist() == [3, 4]
    assert unplaced.chromosome.tolist() == [-1, -1]
