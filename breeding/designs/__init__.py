"""Randomised layouts of trials. Entries are numbers, the test entries first and then the checks. No Django here."""

from breeding.designs.alpha import alpha
from breeding.designs.blocks import augmented, crd, rcbd
from breeding.designs.layout import Layout, Unit, serpentine
from breeding.designs.partial import p_rep

__all__ = ["Layout", "Unit", "alpha", "augmented", "crd", "p_rep", "rcbd", "serpentine"]
