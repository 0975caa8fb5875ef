"""Runs as a user meets them: through `winnow run`, `export` and `reproduce`."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError
from django.db import DatabaseError, transaction

from analysis.engine.execution import execute
from analysis.engine.stage import Stored
from analysis.models import Artifact, Gebv, Run
from analysis.stages.trial_fit import TrialFitStage
from breeding.models import Observation, Plot, Trait, Trial
from core.errors import Refusal
from core.progress import Reporter
from genomics.models import Sample
from tests.reference import reference
from tests.simulated import Loader, dosages, lines, true_values

QUICK = ("--trait", "yield", "--model", "gblup")


def table(winnow, run, name, *flags):
    return pd.read_csv(io.StringIO(winnow("export", "run", run, name, *flags).out), dtype={"germplasm": str})


def gebvs(winnow, run="gebv", *flags):
    return table(winnow, run, "gebvs", *flags).set_index("germplasm")


@pytest.mark.parametrize("model", ["bayesr", "gblup"])
def test_gebvs_follow_the_true_values_of_tested_and_untested_lines(winnow, loaded, model):
    run = winnow("run", "gebv", "--trait", "yield", "--model", model).last_line
    found, truth = gebvs(winnow, run), true_values("yield")
    tested, untested = lines(True), lines(False)
    assert sorted(found.index) == sorted(truth.index)
    assert found.gebv[tested].corr(truth) > 0.85
    assert found.gebv[untested].corr(truth) > 0.5
    assert (found.trials[untested] == 0).all() and (found.trials[tested] > 0).all()
    assert found.reliability[untested].mean() < found.reliability[tested].mean()
    assert found.gebv[tested].mean() == pytest.approx(0, abs=1e-9)
    error = found.gebv - (truth - truth[tested].mean())
    assert (error.abs() < 1.96 * found.sd).mean() > 0.85


def test_exported_effects_give_the_exported_gebvs(winnow, loaded):
    winnow("run", "gebv", "--trait", "yield", "--min-maf", "0.2")
    effects = table(winnow, "gebv", "effects").set_index("marker")
    by_hand = dosages()[effects.index] @ effects.effect
    assert 0 < len(effects) < dosages().shape[1]
    assert np.allclose(by_hand - by_hand[lines(True)].mean(), gebvs(winnow).gebv[by_hand.index], atol=1e-6)
    assert effects.inclusion_probability.between(0, 1).all()
    assert table(winnow, "gebv", "models").converged.all()


def test_the_order_of_the_files_changes_no_digit(winnow, loaded, tmp_path):
    (tmp_path / "other").mkdir()
    other = Loader(tmp_path / "other", "--programme", "Shuffled")
    other.genotypes(dosages().sample(frac=1, random_state=1).sample(frac=1, random_state=2, axis=1))
    other.trials(other.plots.sample(frac=1, random_state=3))
    exports = []
    for programme in ("Main", "Shuffled"):
        run = winnow("run", "gebv", "--trait", "yield", "--iterations", 100, "--programme", programme).last_line
        exports.append(winnow("export", "run", run, "gebvs").out)
    assert exports[0] == exports[1]


def test_a_constant_added_to_one_trial_changes_no_gebv(winnow, loaded):
    before = gebvs(winnow, winnow("run", "gebv", *QUICK).last_line)
    one = loaded.plots[loaded.plots.trial == loaded.plots.trial[0]]
    loaded.trials(one.assign(**{"yield": one["yield"] + 5}), "--overwrite")
    after = gebvs(winnow, winnow("run", "gebv", *QUICK).last_line)
    assert not np.allclose(after.predicted, before.predicted, atol=0.1)
    assert np.allclose(after.gebv, before.gebv, atol=1e-4)


def test_the_same_inputs_reuse_the_run_and_other_inputs_do_not(winnow, loaded):
    short = ("run", "gebv", "--trait", "yield", "--iterations", 20)
    first, stages = winnow(*short).last_line, Run.objects.count()
    assert (winnow(*short).last_line, Run.objects.count()) == (first, stages)
    reseeded = winnow(*short, "--seed", 2).last_line
    assert reseeded != first and not gebvs(winnow, first).equals(gebvs(winnow, reseeded))
    assert Run.objects.filter(method=TrialFitStage.name, trait__name="yield").count() == 12
    winnow(*short)
    assert gebvs(winnow).equals(gebvs(winnow, first)), "a method's name means the run last asked for"


def test_a_run_is_reproduced_after_its_data_have_changed(winnow, loaded):
    run = winnow("run", "gebv", "--trait", "yield", "--iterations", 40).last_line
    Observation.objects.update(value=1)
    Sample.objects.update(excluded=True)
    assert "reproduced exactly" in winnow("reproduce", run).out


def test_reproduce_notices_a_result_that_differs(winnow, loaded, monkeypatch):
    run = winnow("run", "spatial", "--trait", "boron").last_line
    honest = Stored.snapshot.func
    monkeypatch.setattr(Stored, "snapshot", property(lambda task: _nudged(honest(task))))
    with pytest.raises(CommandError, match="not reproduced"):
        winnow("reproduce", run)


def _nudged(snapshot):
    return snapshot | {"value": snapshot["value"] + 1e-6} if "value" in snapshot else snapshot


def test_a_queued_run_computes_from_the_data_as_they_were(winnow, loaded):
    queued = Run.objects.get(pk=winnow("run", "gebv", *QUICK, "--background").last_line)
    with pytest.raises(CommandError, match="has not finished"):
        gebvs(winnow, queued.pk)
    Observation.objects.update(value=1)
    execute(queued, Reporter())
    assert gebvs(winnow, queued.pk).gebv.corr(true_values("yield")) > 0.8


def test_a_run_planned_by_another_version_of_a_method_is_not_computed(winnow, loaded, monkeypatch):
    queued = Run.objects.get(pk=winnow("run", "spatial", "--model", "none", "--background").last_line)
    monkeypatch.setattr(TrialFitStage, "version", TrialFitStage.version + 1)
    with pytest.raises(Refusal, match="another version"):
        execute(queued, Reporter())
    assert winnow("run", "spatial", "--trait", "boron").last_line != str(queued.pk)


def test_finished_runs_and_their_results_cannot_be_changed(winnow, loaded):
    winnow("run", "gebv", *QUICK)
    for rows, change in ((Run, {"title": "x"}), (Gebv, {"gebv": 0}), (Artifact, {"data": b""})):
        with pytest.raises(DatabaseError, match="Cannot update"), transaction.atomic():
            rows.objects.update(**change)


def test_a_run_names_the_files_it_rests_on(winnow, loaded):
    run = Run.objects.get(pk=winnow("run", "gebv", *QUICK).last_line)
    assert sorted(record.kind for record in run.all_imports()) == ["genotypes", "trials"]


def test_only_approved_trials_and_kept_plots_and_samples_count(winnow, loaded):
    first, second, third = Trial.objects.filter(plots__observations__trait__name="yield").distinct()[:3]
    winnow("trial", "exclude", first.name)
    Trial.objects.filter(pk=second.pk).update(status=Trial.Status.DRAFT)
    Plot.objects.filter(trial=third, rep="1").update(discarded=True)
    Sample.objects.filter(name=lines(False)[0]).update(excluded=True)
    winnow("run", "gebv", *QUICK)
    fits = table(winnow, "spatial", "fits").set_index("trial")
    assert len(fits) == 10 and not {first.name, second.name} & set(fits.index)
    assert (
        fits.plots[third.name]
        == Observation.objects.filter(plot__trial=third, trait__name="yield", plot__rep="2").count()
    )
    assert lines(False)[0] not in gebvs(winnow).index
    with pytest.raises(CommandError, match="only approved"):
        winnow("run", "spatial", "--trial", first.name)


def test_one_bad_trial_stops_no_other_and_the_reason_is_kept(winnow, loaded):
    stacked = loaded.plots.trial[0]
    Plot.objects.filter(trial__name=stacked).update(row=1)
    printed = winnow("run", "spatial", "--trait", "yield", "--model", "ar1-nugget")
    fits = table(winnow, "spatial", "fits").set_index("trial")
    assert fits.model.value_counts().to_dict() == {"ar1-nugget": 11, "failed": 1}
    assert f"{stacked} was left out" in printed.err
    winnow("run", "spatial", "--trait", "yield")
    fallback = table(winnow, "spatial", "fits").set_index("trial").loc[stacked]
    assert fallback.model == "none" and "share their row and column" in fallback.notes


def test_a_run_that_can_fit_nothing_fails_with_the_reason(winnow, loaded):
    with pytest.raises(CommandError, match="No trial could be fitted"):
        winnow("run", "spatial", "--trait", "boron", "--model", "ar1")
    assert Run.objects.filter(method="spatial").latest("pk").status == Run.Status.FAILED


@pytest.mark.parametrize(("collapse", "expected"), [("mean", 4), ("median", 3), ("max", 9), ("sum", 12), ("last", 3)])
def test_subsamples_collapse_as_their_trait_says(winnow, programme, write, collapse, expected):
    winnow("load", "trials", write("plot,line,score\n1,A,0\n1,A,9\n1,A,3\n2,B,0\n"), "--create-missing")
    Trait.objects.update(collapse=collapse)
    winnow("run", "spatial")
    assert table(winnow, "spatial", "blues").blue.tolist() == pytest.approx([expected, 0])


def test_gebvs_can_be_set_against_the_checks(winnow, loaded):
    plain = gebvs(winnow, winnow("run", "gebv", *QUICK).last_line)
    against_checks = gebvs(winnow, winnow("run", "gebv", *QUICK, "--base", "checks").last_line)
    checks = loaded.plots.dropna(subset="yield").query("entry_type == 'check'").germplasm.unique()
    assert against_checks.gebv[checks].mean() == pytest.approx(0, abs=1e-9)
    assert np.allclose(against_checks.predicted, plain.predicted)


def test_a_heterozygous_candidate_is_scored_under_the_inbred_filters(winnow, loaded):
    mother, father = lines(True)[10], lines(True)[200]
    hybrid = (dosages().loc[[mother]].to_numpy() + dosages().loc[[father]].to_numpy()) // 2
    loaded.genotypes(pd.DataFrame(hybrid, pd.Index(["F1"], name="line"), dosages().columns))
    winnow("run", "gebv", *QUICK, "--max-line-heterozygosity", 0.1, "--max-marker-heterozygosity", 0.2)
    found = gebvs(winnow).gebv
    assert found["F1"] == pytest.approx((found[mother] + found[father]) / 2, abs=0.2 * found.std())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "gebv", "--trait", "yeild"], 'no trait "yeild". Choose from: boron, yield'),
        (["run", "gebv", "--panel", "other"], 'no panel "other"'),
        (["run", "gebv", "--iterations", 10, "--burn-in", 10], "too few"),
        (["run", "gebv", "--min-maf", 0.7], "min_maf"),
        (["run", "gebv", "--chains", 0], "--chains must be at least 1"),
        (["export", "run", "validate", "accuracy"], "No validate run has finished"),
        (["export", "run", "9" * 30, "gebvs"], "There is no run"),
    ],
)
def test_what_cannot_be_done_is_refused_in_plain_words(winnow, loaded, words, message):
    with pytest.raises(CommandError, match=message):
        winnow(*words)


def test_names_that_do_not_match_are_pointed_out(winnow, loader):
    loader.trials(loader.plots)
    loader.genotypes(dosages().rename(index=str.lower))
    with pytest.raises(CommandError, match="spelt alike"):
        winnow("run", "gebv")


def test_slate_hall_by_command_meets_the_reference(winnow):
    folder = reference("trials/slatehall_1976")
    expected = json.loads((folder / "expected.json").read_text())["fits"]
    winnow("load", "trials", folder / "data.csv", "--trait", "yield", "--create-missing")
    winnow("run", "spatial", "--model", "ar1-nugget")
    [fit] = table(winnow, "spatial", "fits").to_dict("records")
    for name, answer in expected["gen_random_ar1_nugget"]["parameters"].items():
        assert fit[name.replace("var_gen", "var_genotype")] == pytest.approx(answer["value"], abs=answer["tol"])
    blues, answers = table(winnow, "spatial", "blues").set_index("germplasm"), expected["gen_fixed_ar1_nugget"]["blues"]
    for line, (blue, se) in answers["estimate_and_se"].items():
        assert blues.blue[line] == pytest.approx(blue, abs=answers["tol"]["estimate"])
        assert blues.se[line] == pytest.approx(se, abs=answers["tol"]["se"])


def test_wheat_by_command_meets_rrblup_and_bayesr(winnow):
    folder = reference("genomics/wheat")
    winnow("load", "trials", folder / "yield.csv.gz", "--trait", "env1", "--create-missing")
    winnow("load", "genotypes", folder / "markers.csv.gz", "--panel", "dart")

    def answers(path):
        return pd.read_csv(path, dtype={"line": str}).set_index("line")

    expected = answers(folder / "expected/breeding_values.csv.gz")
    winnow("run", "gebv", "--model", "gblup", "--min-maf", 0)
    found = gebvs(winnow).loc[expected.index]
    assert np.allclose(found.gebv, expected.gblup_env1, atol=1e-4, rtol=0)
    assert np.allclose(found.sd, expected.gblup_se_env1, atol=1e-4, rtol=0)

    winnow("run", "validate", "--model", "gblup", "--min-maf", 0, "--folds", folder / "yield.csv.gz")
    [accuracy] = table(winnow, "validate", "accuracy").to_dict("records")
    peer = json.loads((folder / "expected/prediction.json").read_text())["gblup"]["env1"]["cv"]
    assert accuracy["accuracy"] == pytest.approx(peer["r_mean_of_folds"], rel=1e-4)
    assert accuracy["pooled"] == pytest.approx(peer["r_pooled"], rel=1e-4)

    winnow("run", "gebv")
    assert gebvs(winnow).gebv.corr(answers(reference("bayesr/wheat_env1_gebv.csv")).gebv) >= 0.995
