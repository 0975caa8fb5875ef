"""BayesR as the model reads: one chain, dense doubles, true weights in every step, and no shortcuts.

It shares no code with the tuned sampler. Only the scale of the priors, `phenotypic_variance`, is handed in.
"""

import numpy as np

FRACTIONS = np.array([0, 1e-4, 1e-3, 1e-2])


def residual_variances(typical, error):
    """Missed variance plus known error; the errors shrink if they would leave under 5% of `typical` as missed."""
    median = np.median(error)
    scale = min(1, 0.95 * typical / median) if median else 1
    return (typical - scale * median) + scale * error


def standardise(dosages):
    """Standardised genotypes of the markers that vary, missing calls at zero, and the variance of their calls."""
    calls = np.ma.masked_less(dosages.astype(float), 0)
    calls = calls[:, calls.var(axis=0).filled(0) > 0]
    frequency = calls.mean(axis=0) / 2
    genotypes = (calls - 2 * frequency) / np.sqrt(2 * frequency * (1 - frequency))
    return genotypes.filled(0), genotypes.var(axis=0).mean()


def metropolis(random, value, log_density):
    """A few random-walk steps on the log scale."""
    density = log_density(value)
    for _ in range(3):
        proposal = value * np.exp(0.4 * random.normal())
        proposed_density = log_density(proposal)
        if np.log(random.random()) < proposed_density - density + np.log(proposal / value):
            value, density = proposal, proposed_density
    return value


class PlainChain:
    def __init__(self, training, phenotypic_variance, seed):
        self.random = np.random.default_rng(seed)
        self.training, self.phenotypic_variance = training, phenotypic_variance
        self.genotypes, spread = standardise(training.dosages)
        n_markers = self.genotypes.shape[1]
        self.class_total = min(1, n_markers * FRACTIONS[-1] / 2)
        self.prior_mean = phenotypic_variance / spread / self.class_total
        self.cap = 0.6 * self.prior_mean

        self.effects, self.classes = np.zeros(n_markers), np.zeros(n_markers, dtype=int)
        self.means = np.zeros(len(training.value))
        self.proportions = np.full(4, 0.25)
        self.var_effects, self.var_residual = self.cap / 2, phenotypic_variance / 2

    def sweep(self):
        weight = 1 / residual_variances(self.var_residual, self.training.error_variance)
        self.draw_means(weight)
        self.draw_effects(weight)
        self.draw_proportions()
        self.var_effects = metropolis(self.random, self.var_effects, self.var_effects_density)
        self.var_residual = metropolis(self.random, self.var_residual, self.var_residual_density)

    @property
    def breeding_values(self):
        return self.genotypes @ self.effects

    @property
    def residual(self):
        return self.training.value - self.means - self.breeding_values

    def class_variances(self, scale):
        return FRACTIONS * [scale, scale, scale, min(scale, self.cap)]

    def draw_means(self, weight):
        adjusted = self.training.value - self.breeding_values
        for group in np.unique(self.training.group):
            lines = self.training.group == group
            centre = np.average(adjusted[lines], weights=weight[lines])
            self.means[lines] = self.random.normal(centre, weight[lines].sum() ** -0.5)

    def draw_effects(self, weight):
        residual, prior = self.residual, self.class_variances(self.var_effects)
        for marker, genotype in enumerate(self.genotypes.T):
            residual += genotype * self.effects[marker]
            evidence, information = (weight * genotype) @ residual, (weight * genotype) @ genotype
            variance = prior / (1 + information * prior)
            log_odds = np.log(self.proportions) + (evidence**2 * variance - np.log1p(information * prior)) / 2
            self.classes[marker] = chosen = np.argmax(log_odds + self.random.gumbel(size=4))
            self.effects[marker] = self.random.normal(evidence * variance[chosen], np.sqrt(variance[chosen]))
            residual -= genotype * self.effects[marker]

    def draw_proportions(self):
        def log_prior(proportions):
            log_total = np.log(len(self.effects) * proportions @ FRACTIONS / self.class_total)
            return -3 * log_total - (log_total / 0.5) ** 2 / 2

        proposal = self.random.dirichlet(1 + np.bincount(self.classes, minlength=4))
        if np.log(self.random.random()) < log_prior(proposal) - log_prior(self.proportions):
            self.proportions = proposal

    def var_effects_density(self, variance):
        if variance > 10 * self.cap:
            return -np.inf
        nonzero = self.classes > 0
        prior = self.class_variances(variance)[self.classes[nonzero]]
        return -np.sum(np.log(prior) + self.effects[nonzero] ** 2 / prior) / 2 - variance / self.prior_mean

    def var_residual_density(self, typical):
        variances = residual_variances(typical, self.training.error_variance)
        return -np.sum(np.log(variances) + self.residual**2 / variances) / 2 - typical / self.phenotypic_variance
