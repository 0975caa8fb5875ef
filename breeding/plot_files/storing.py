"""Writing the plots and observations of a file that has passed its checks."""

from collections.abc import Mapping, Sequence

from breeding.models import Observation, Plot, Trial
from breeding.models.trials import EntryType
from breeding.plot_files.changes import layout_changes
from breeding.plot_files.matching import StoredPlot, same_value
from breeding.plot_files.rows import FilePlot, Layout, TrialKey
from core.database import copy_rows, reserve_ids
from core.importing import Load

Pair = tuple[FilePlot, StoredPlot | None]


def store_trials(load: Load, trials: Mapping[TrialKey, Trial], location_ids: Mapping[str, int], draft: bool) -> None:
    for key, trial in trials.items():
        before = (trial.location_id, trial.year)
        trial.location_id, trial.year = trial.location_id or location_ids.get(key.location), trial.year or key.year
        if trial.pk is None:
            trial.status = Trial.Status.DRAFT if draft else Trial.Status.APPROVED
            load.added["trials"] += 1
        elif before != (trial.location_id, trial.year):
            load.changed["trials"] += 1
        else:
            continue
        trial.save()


def store_plots(
    load: Load, pairs: Sequence[Pair], trials: Mapping[TrialKey, Trial], line_ids: Mapping[str, int]
) -> list[int]:
    """Store new plots and correct stored ones. Returns the id of each."""
    new_ids = iter(reserve_ids(Plot, sum(stored is None for _, stored in pairs)))
    ids, new_rows = [], []
    for plot, stored in pairs:
        ids.append(stored.id if stored else next(new_ids))
        if stored is None:
            layout = plot.layout._replace(
                entry_type=plot.layout.entry_type or EntryType.TEST.value, discarded=bool(plot.layout.discarded)
            )
            new_rows.append((ids[-1], load.record.pk, trials[plot.trial].pk, line_ids[layout.germplasm], *layout[1:]))
        elif changes := layout_changes(plot.layout, stored.layout):
            changes["germplasm"] = line_ids[plot.layout.germplasm]
            Plot.objects.filter(pk=stored.id).update(source=load.record, **changes)
            load.changed["plots"] += 1
        else:
            load.unchanged["plots"] += 1
    copy_rows(Plot, ("id", "source_id", "trial_id", "germplasm_id", *Layout._fields[1:]), new_rows)
    load.added["plots"] += len(new_rows)
    return ids


def store_observations(load: Load, pairs: Sequence[Pair], plot_ids: Sequence[int], trait_ids: Sequence[int]) -> None:
    """A value that is overwritten is retracted, not deleted."""
    replaced, new_rows = [], []
    for (plot, stored), plot_id in zip(pairs, plot_ids, strict=True):
        for (place, subsample), value in plot.values.items():
            earlier = stored.values.get((trait_ids[place], subsample)) if stored else None
            if earlier and same_value(value.number, earlier[1]):
                load.unchanged["observations"] += 1
                continue
            if earlier:
                replaced.append(earlier[0])
            new_rows.append((load.record.pk, plot_id, trait_ids[place], subsample, value.number))
    Observation.objects.filter(pk__in=replaced).update(retracted_by=load.record)
    copy_rows(Observation, ("source_id", "plot_id", "trait_id", "subsample", "value"), new_rows)
    load.changed["observations"] += len(replaced)
    load.added["observations"] += len(new_rows) - len(replaced)
