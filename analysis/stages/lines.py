from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analysis.engine.artifacts import texts
from analysis.methods.common import Ints


@dataclass(frozen=True)
class CodedLines:
    """The distinct lines of some records in the order of their names, and each record's place among them."""

    name: np.ndarray
    germplasm: Ints
    code: Ints

    @classmethod
    def of(cls, names: Iterable[str], germplasm_ids: Iterable[int]) -> "CodedLines":
        name, first, code = np.unique(texts(names), return_index=True, return_inverse=True)
        return cls(name, np.fromiter(germplasm_ids, np.int64)[first], code.astype(np.int64))
