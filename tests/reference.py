"""Public data with peers' answers. They lie outside the repository and are read in place."""

import os
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("WINNOW_REFERENCE", Path(__file__).resolve().parents[2] / "shared" / "reference"))


def reference(relative):
    """The path of a reference file or folder; the calling test is skipped where it is absent."""
    path = ROOT / relative
    if not path.exists():
        pytest.skip(f"reference data {relative} not found; set WINNOW_REFERENCE to their folder")
    return path
