"""Randomised complete block layouts."""

from dataclasses import dataclass

import numpy as np

FIELD_COLUMNS = 12


@dataclass(frozen=True, eq=False)
class Layout:
    """One entry per plot, in plot order. Replicates, rows and columns count from 1."""

    lines: np.ndarray  # indices into the programme's lines
    is_check: np.ndarray
    reps: np.ndarray
    rows: np.ndarray | None  # None outside the field
    columns: np.ndarray | None

    def __len__(self) -> int:
        return len(self.lines)


def randomise(entries: np.ndarray, checks: np.ndarray, reps: int, rng: np.random.Generator, *, field: bool) -> Layout:
    """Every entry and check once in each replicate. In the field, plots snake along the rows as a seeder drives."""
    block = np.union1d(entries, checks)
    lines = np.concatenate([rng.permutation(block) for _ in range(reps)])
    row, step = np.divmod(np.arange(len(lines)), FIELD_COLUMNS)
    return Layout(
        lines=lines,
        is_check=np.isin(lines, checks),
        reps=np.repeat(np.arange(1, reps + 1), len(block)),
        rows=row + 1 if field else None,
        columns=np.where(row % 2, FIELD_COLUMNS - step, step + 1) if field else None,
    )
