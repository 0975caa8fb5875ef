"""Simulated plants, and a way to run the whole method on them."""

import numpy as np

from analysis.methods.imputation import ReferenceBuilder, stretches
from winnow.simulation.genome import cross, make_founders, make_map


class Population:
    """Eight founders, and families descended from them. A plant is 2 x markers."""

    def __init__(self, markers=700, seed=1):
        self.rng = np.random.default_rng(seed)
        self.map = make_map(markers, self.rng)
        self.founders = make_founders(8, self.map, self.rng)
        self.chromosome = np.unique(self.map.chromosomes, return_inverse=True)[1]
        [self.stretch] = stretches(self.chromosome, self.map.centimorgans)

    def progeny(self, count, selfings=0):
        plants = []
        for _ in range(count):
            plant = cross(*self.rng.choice(self.founders, 2, replace=False), self.map, self.rng)
            for _ in range(selfings):
                plant = cross(plant, plant, self.map, self.rng)
            plants.append(plant)
        return np.array(plants)

    def with_gaps(self, calls, share=0.05):
        return np.where(self.rng.random(calls.shape) < share, -1, calls).astype(np.int8)

    def switch_error(self, haplotypes, plants):
        rows, at = np.nonzero((calls(plants) == 1) & (calls(haplotypes) == 1))
        neighbours = (np.diff(rows) == 0) & (np.diff(self.chromosome[at]) == 0)
        return np.diff((haplotypes[:, 0] != plants[:, 0])[rows, at])[neighbours].mean()


def calls(plants):
    return np.maximum(plants.sum(axis=-2, dtype=np.int8), -1)


def phase(observed, parts, lines=None, designs=()):
    """The builder, and the haplotypes in the columns' own order."""
    lines = np.arange(len(observed)) if lines is None else lines
    builder = ReferenceBuilder(lambda columns: observed[:, columns], lines, lines < 0, parts, designs, seed=1)
    haplotypes = np.empty((len(observed), 2, observed.shape[1]), np.int8)
    for stretch in parts:
        haplotypes[:, :, stretch.columns] = builder.phase(stretch, lambda row, imputed: None)
    return builder, haplotypes
