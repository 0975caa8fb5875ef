"""Phasing and imputation by a Li and Stephens model: a haplotype is a mosaic of others, copied with error."""

from analysis.methods.imputation.copying import Copier, Imputed
from analysis.methods.imputation.layout import Tuning
from analysis.methods.imputation.phasing import Design
from analysis.methods.imputation.places import Stretch, map_places, stretches
from analysis.methods.imputation.reference import ReferenceBuilder

__all__ = ["Copier", "Design", "Imputed", "ReferenceBuilder", "Stretch", "Tuning", "map_places", "stretches"]
