"""The multi-environment reference fits through the engine, and through the two stages where they can express them."""

import numpy as np
import pandas as pd
import pytest

from analysis.methods.trials import combine_trials, fit_trial
from analysis.methods.trials.reml import estimates
from analysis.methods.trials.search import fit_reml
from tests.analysis.methods.trials.cases import Case, codes, engine_name, expected, table, trial_data

ONE_STAGE = ["env", "gen:env", "env:rep", "env:rep:block"]
# Each fit's fixed factors, random terms, and the column of known error variances.
MODELS = {
    "both_fixed": (["gen", "env"], [], None),
    "env_random": (["gen"], ["env"], None),
    "gen_random": (["env"], ["gen"], None),
    "both_random": ([], ["gen", "env"], None),
    "one_stage_gen_fixed": (["gen"], ONE_STAGE, None),
    "one_stage_gen_random": ([], ["gen", *ONE_STAGE], None),
    "stage2_unweighted_both_fixed": (["gen", "env"], [], None),
    "stage2_unweighted_env_random": (["gen"], ["env"], None),
    "stage2_unweighted_gen_random": (["env"], ["gen"], None),
    "stage2_weighted_se_gen_fixed": (["gen"], ["env"], "se_squared"),
    "stage2_weighted_se_gen_random": (["env"], ["gen"], "se_squared"),
    "stage2_weighted_smith_gen_fixed": (["gen"], ["env"], "smith_variance"),
    "stage2_weighted_smith_gen_random": (["env"], ["gen"], "smith_variance"),
}


def records(case, name):
    if not name.startswith("stage2"):
        return table(case)
    frame = table(case, "stage1.csv").rename(columns={"blue": "yield"})
    return frame.assign(se_squared=frame["se"] ** 2, smith_variance=1 / frame["weight_smith"])


def ls_means(fit, names):
    return np.array([fit["ls_means"]["estimate_and_se"][name] for name in names]).T


def check_engine(case, name, answers):
    fit, tolerance, (fixed, random, known) = answers["fits"][name], answers["tolerances"], MODELS[name]
    frame = records(case, name)
    built = Case(frame, "yield", fixed, random, known=frame[known].to_numpy() if known else None)
    solution = fit_reml(built.model)[0]
    found = estimates(solution)
    if known:
        found["gen:env"] = found.pop("residual")
    assert found == pytest.approx(
        {engine_name(key): value for key, value in fit.items() if key.startswith("var_")},
        rel=tolerance["variance_relative"],
    )
    if "reml_loglik" in fit:
        assert solution.loglik == pytest.approx(fit["reml_loglik"], abs=tolerance["reml_loglik"])

    partner = name.replace("both_random", "gen_random").replace("gen_random", "gen_fixed")
    if partner not in answers["fits"]:
        partner = partner.replace("gen_fixed", "both_fixed")
    allowed = 0.01 * answers["fits"][partner]["ls_means"]["mean_sed"]
    if "ls_means" in fit:
        (means, se), (wanted_means, wanted_se) = built.ls_means(solution), ls_means(fit, built.lines)
        within = {"abs": allowed} if random or known else {"rel": tolerance["least_squares_relative"]}
        assert means == pytest.approx(wanted_means, **within)
        assert se == pytest.approx(wanted_se, rel=tolerance["se_relative"])
        mean_sed = np.sqrt(solution.mean_variance_of_difference())
        assert mean_sed == pytest.approx(fit["ls_means"]["mean_sed"], rel=tolerance["se_relative"])
    else:
        assert solution.lines == pytest.approx([fit["blups"][line] for line in built.lines], abs=allowed)
    if "mean" in fit:
        assert built.average @ solution.effects == pytest.approx(fit["mean"], abs=allowed)
    if "heritability_cullis" in fit:
        cullis = 1 - solution.mean_variance_of_difference() / (2 * found["genotype"])
        assert cullis == pytest.approx(fit["heritability_cullis"], abs=0.001)


@pytest.mark.parametrize("case", ["met_wheat_means", "met_swedish_wheat"])
def test_engine_meets_every_fit(case, subtests):
    answers = expected(case)
    for name in answers["fits"]:
        with subtests.test(name):
            check_engine(case, name, answers)


@pytest.mark.parametrize(
    ("case", "name"), [("met_wheat_means", "both_fixed"), ("met_swedish_wheat", "stage2_unweighted_both_fixed")]
)
def test_unknown_errors_give_least_squares_means(case, name):
    answers, frame = expected(case), records(case, name)
    combined = combine_trials(codes(frame, "env"), codes(frame, "gen"), frame["yield"], np.full(len(frame), np.nan))
    means, se = ls_means(answers["fits"][name], np.sort(frame["gen"].unique()))
    assert combined.blue == pytest.approx(means, rel=answers["tolerances"]["least_squares_relative"])
    assert combined.se == pytest.approx(se, rel=answers["tolerances"]["se_relative"])
    assert combined.error_variance == pytest.approx(answers["fits"][name]["var_residual"] / combined.n_trials)
    assert combined.var_interaction is None


def test_both_stages_from_the_swedish_plots(subtests):
    answers, stage1 = expected("met_swedish_wheat"), table("met_swedish_wheat", "stage1.csv")
    tolerance, results = answers["tolerances"], []
    for site, frame in table("met_swedish_wheat").groupby("env"):
        fit = fit_trial(trial_data(frame), "none", ["block"])
        names = np.sort(frame["gen"].unique())[fit.genotype]
        results.append(pd.DataFrame({"env": site, "gen": names, "blue": fit.blue, "weight": fit.weight}))
        with subtests.test(site):
            wanted = stage1[stage1["env"] == site].set_index("gen").loc[names]
            assert fit.blue == pytest.approx(wanted["blue"].to_numpy(), abs=0.01 * fit.mean_sed)
            assert fit.se == pytest.approx(wanted["se"].to_numpy(), rel=tolerance["se_relative"])
            assert fit.weight == pytest.approx(wanted["weight_smith"].to_numpy(), rel=tolerance["variance_relative"])

            solution = fit_reml(Case(frame, "yield", ["gen", "rep"], ["rep:block"]).model)[0]
            components = dict(answers["stage1"]["components"][site])
            assert solution.loglik == pytest.approx(components.pop("reml_loglik"), abs=tolerance["reml_loglik"])
            for name, value in components.items():
                at_zero = 1e-4 * components["var_residual"]
                found = estimates(solution)[engine_name(name)]
                assert found == pytest.approx(value, rel=tolerance["variance_relative"], abs=at_zero)

    # The reference has sites random. With one cell of 540 empty that moves only the SE of the overall mean.
    frame, wanted = pd.concat(results), answers["fits"]["stage2_weighted_smith_gen_fixed"]
    combined = combine_trials(codes(frame, "env"), codes(frame, "gen"), frame["blue"], frame["weight"])
    assert combined.var_interaction == pytest.approx(wanted["var_gen:env"], rel=tolerance["variance_relative"])
    means = ls_means(wanted, np.sort(frame["gen"].unique()))[0]
    assert combined.blue == pytest.approx(means, abs=0.01 * wanted["ls_means"]["mean_sed"])
    assert np.sqrt(2 * combined.error_variance.mean()) == pytest.approx(wanted["ls_means"]["mean_sed"], rel=0.005)
