"""The nine traits, and the loci that control them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

# The share of genetic variance that is additive. The rest belongs to the line and is not passed on.
ADDITIVE_SHARE = 0.85


@dataclass(frozen=True)
class Trait:
    name: str
    description: str
    unit: str
    minimum: float
    maximum: float
    direction: Literal["higher", "lower"]
    mean: float
    additive_sd: float  # among the founders
    heritability: float  # broad sense, of one plot: genetic / (genetic + nugget)
    decimals: int
    small_loci: int = 100
    large_loci: tuple[float, ...] = ()  # each one's share of the additive variance

    @property
    def genetic_sd(self) -> float:
        return self.additive_sd / ADDITIVE_SHARE**0.5

    @property
    def nugget_sd(self) -> float:
        return self.genetic_sd * (1 / self.heritability - 1) ** 0.5


# fmt: off
TRAITS = (
    Trait("yield", "Grain yield (GYD)", "t/ha", 0, 8, "higher",
          mean=1.8, additive_sd=0.18, heritability=0.47, decimals=3, small_loci=400),
    Trait("ascochyta_hurricane", "Ascochyta blight, Hurricane-virulent isolate (ABH)", "% area", 0, 100, "lower",
          mean=35, additive_sd=8, heritability=0.70, decimals=1, large_loci=(0.3, 0.1)),
    Trait("ascochyta_nipper", "Ascochyta blight, Nipper-virulent isolate (ABN)", "% area", 0, 100, "lower",
          mean=30, additive_sd=7, heritability=0.65, decimals=1, large_loci=(0.25, 0.15)),
    Trait("botrytis", "Botrytis grey mould in the field (BGM)", "score 1-9", 1, 9, "lower",
          mean=4.5, additive_sd=0.9, heritability=0.60, decimals=0),
    Trait("boron", "Necrosis under boron toxicity (BOR)", "% necrosis", 0, 100, "lower",
          mean=48, additive_sd=11, heritability=0.75, decimals=0, large_loci=(0.5,)),
    Trait("salinity", "Growth response to salt (SAL)", "score 1-10", 1, 10, "lower",
          mean=5.5, additive_sd=0.9, heritability=0.58, decimals=1),
    Trait("grain_weight", "Weight of 100 grains (GWT)", "g", 1, 10, "higher",
          mean=4.2, additive_sd=0.45, heritability=0.83, decimals=2, large_loci=(0.15, 0.1)),
    Trait("seed_size", "Seed size index (SSI)", "mm", 2, 8, "higher",
          mean=4.6, additive_sd=0.3, heritability=0.80, decimals=2, large_loci=(0.15,)),
    Trait("protein", "Grain protein content (PRO)", "%", 15, 40, "higher",
          mean=26, additive_sd=0.9, heritability=0.62, decimals=1, small_loci=200),
)
# fmt: on


@dataclass(frozen=True, eq=False)
class Architecture:
    """Additive effects of the ALT allele at some of the markers."""

    loci: np.ndarray
    effects: np.ndarray
    intercept: float

    def values(self, dosages: np.ndarray) -> np.ndarray:
        return self.intercept + dosages[:, self.loci] @ self.effects


def draw_architecture(
    founder_dosages: np.ndarray,
    rng: np.random.Generator,
    *,
    small_loci: int,
    large_loci: tuple[float, ...] = (),
    mean: float = 0.0,
    sd: float = 1.0,
) -> Architecture:
    """Loci, the large ones first, that give the founders the stated mean and standard deviation."""
    spread = founder_dosages.std(axis=0)
    # A large locus with a rare allele would be absent from most families.
    large = rng.choice(np.flatnonzero(spread > 0.95), len(large_loci), replace=False)
    small = rng.choice(np.setdiff1d(np.arange(len(spread)), large), small_loci, replace=False)
    large_effects = rng.choice([-1, 1], len(large)) * np.sqrt(large_loci) / spread[large]
    small_effects = rng.standard_normal(small_loci)
    small_effects *= np.sqrt(1 - sum(large_loci)) / (founder_dosages[:, small] @ small_effects).std()
    loci, effects = np.concatenate([large, small]), np.concatenate([large_effects, small_effects])
    effects *= sd / (founder_dosages[:, loci] @ effects).std()
    return Architecture(loci, effects, mean - float((founder_dosages[:, loci] @ effects).mean()))


def draw_trait_architectures(founder_dosages: np.ndarray, rng: np.random.Generator) -> dict[str, Architecture]:
    return {
        trait.name: draw_architecture(
            founder_dosages,
            rng,
            small_loci=trait.small_loci,
            large_loci=trait.large_loci,
            mean=trait.mean,
            sd=trait.additive_sd,
        )
        for trait in TRAITS
    }
