"""Germplasm, pedigrees, traits, locations, trials, plots and observations."""
