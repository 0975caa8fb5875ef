from dataclasses import dataclass

from core.importing import NumberOptions
from core.options import option


@dataclass(frozen=True)
class TrialOptions(NumberOptions):
    trait: tuple[str, ...] = option(
        (), "Load only this trait, from the column of this heading.", metavar="NAME[=HEADER]"
    )
    trial: str | None = option(None, "The trial's name, for a file without a trial column.", metavar="NAME")
    draft: bool = option(False, "Store new trials as drafts, which no model uses until they are approved.")
