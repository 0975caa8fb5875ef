from breeding.models.germplasm import Germplasm, Parentage
from breeding.models.traits import Trait
from breeding.models.trials import Location, Observation, Plot, Trial

__all__ = ["Germplasm", "Location", "Observation", "Parentage", "Plot", "Trait", "Trial"]
