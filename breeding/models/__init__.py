from breeding.models.environments import Location
from breeding.models.germplasm import Germplasm, GermplasmList, ListEntry, Parentage
from breeding.models.traits import Trait
from breeding.models.trials import Observation, Plot, Trial

__all__ = ["Germplasm", "GermplasmList", "ListEntry", "Location", "Observation", "Parentage", "Plot", "Trait", "Trial"]
