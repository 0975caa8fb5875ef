"""A simulated lentil breeding programme whose true breeding values are known."""

from winnow.simulation.files import ProgrammeFiles, write_files
from winnow.simulation.programme import SimulatedProgramme, simulate
from winnow.simulation.sizes import SIZES

__all__ = ["SIZES", "ProgrammeFiles", "SimulatedProgramme", "simulate", "write_files"]
