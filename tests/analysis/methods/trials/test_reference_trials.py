"""Every single-trial reference fit through the engine, and the standard ones through `fit_trial` too."""

import numpy as np
import pytest

from analysis.methods.trials import fit_trial
from analysis.methods.trials.mixed_model import Solution
from analysis.methods.trials.reml import estimates
from analysis.methods.trials.search import fit_reml
from tests.analysis.methods.trials.cases import Case, assert_table, engine_name, expected, table, trial_data

CASES = [
    "oats_alpha",
    "slatehall_1976",
    "nebraska_nursery",
    "serpentine",
    "tullibigeal",
    "lupin_sites",
    "millet_zero_nugget",
    "smooth_field_rho_bound",
    "simulated_1200",
]
FIELDS = {
    "var_gen": "var_genotype",
    "var_residual": "var_nugget",
    "var_col": "var_column",
    "var_rep:block": "var_block",
}
TERMS = {"row": "row", "col": "column", "rep:block": "block"}
MODELS = {"iid": "none", "ar1xar1": "ar1", "ar1xar1+nugget": "ar1-nugget"}


def plots(case, model):
    frame = table(case)
    for column, value in model.get("only_rows_where", {}).items():
        frame = frame[frame[column] == value]
    return frame


def build(case, model):
    terms = model["fixed_factors"], model["random"], model["fixed_covariates"]
    return Case(plots(case, model), model["response"], *terms, model["residual"])


def with_lines_fixed(model):
    random = [term for term in model["random"] if term != "gen"]
    return model | {"fixed_factors": [*model["fixed_factors"], "gen"], "random": random}


def assert_blues(block, built, solution):
    assert_table(block, built.lines, *built.ls_means(solution), np.sqrt(solution.mean_variance_of_difference()))


def check_engine(case, fit, loglik_tolerance):
    built = build(case, fit["model"])
    solution = fit_reml(built.model)[0]
    found = estimates(solution)
    assert (len(built.model.value), built.model.residual_df) == (fit["n_obs"], fit["residual_df"])
    assert solution.loglik == pytest.approx(fit["reml_loglik"], abs=loglik_tolerance)
    assert len(found) == len(fit["parameters"])
    for name, wanted in fit["parameters"].items():
        assert found[engine_name(name)] == pytest.approx(wanted["value"], abs=wanted["tol"]), name

    genetic = found.get("genotype")
    if wanted := fit.get("heritability_cullis"):
        cullis = 1 - solution.mean_variance_of_difference() / (2 * genetic) if genetic else 0
        assert cullis == pytest.approx(wanted["value"], abs=wanted["tol"])
    if wanted := fit.get("blues"):
        assert_blues(wanted, built, solution)
    if wanted := fit.get("blups"):
        kept = genetic / solution.parameters["genotype"]  # 0 for a variance at the floor that stands for zero
        assert_table(wanted, built.lines, kept * solution.lines, np.sqrt(kept * solution.line_variances()))
        mean = built.average @ solution.effects
        assert mean == pytest.approx(wanted["overall_mean"], abs=wanted["tol"]["overall_mean"])
    if wanted := fit.get("blues_with_these_parameters_held"):
        held = build(case, with_lines_fixed(fit["model"]))
        assert_blues(wanted, held, Solution(held.model, solution.parameters))
    return solution.loglik


@pytest.mark.parametrize("case", CASES)
def test_engine_meets_every_fit(case, subtests):
    answers, logliks = expected(case), {}
    for name, fit in answers["fits"].items():
        with subtests.test(name):
            logliks[name] = check_engine(case, fit, answers["reml_loglik_tol"])
    for wanted in answers.get("loglik_differences", []):
        difference = logliks[wanted["larger"]] - logliks[wanted["smaller"]]
        assert difference == pytest.approx(wanted["value"], abs=wanted["tol"])


@pytest.mark.parametrize("case", ["slatehall_1976", "serpentine"])
def test_blues_and_information_are_exact_at_the_listed_parameters(case):
    fit = expected(case)["fits"]["gen_fixed_ar1_nugget"]
    built = build(case, fit["model"])
    listed = {engine_name(name): parameter for name, parameter in fit["parameters"].items()}
    solution = Solution(built.model, {name: parameter["value"] for name, parameter in listed.items()})
    wanted = np.array([fit["blues"]["estimate_and_se"][name] for name in built.lines])
    np.testing.assert_allclose(np.column_stack(built.ls_means(solution)), wanted, rtol=1e-5)
    parameter_se = np.sqrt(np.linalg.inv(solution.derivatives()[1]).diagonal())
    np.testing.assert_allclose(parameter_se, [listed[name]["se"] for name in built.model.names], rtol=1e-3)


@pytest.mark.parametrize("case", CASES)
def test_fit_trial_meets_every_fit_it_can_express(case, subtests):
    answers = expected(case)
    fits = {name: fit for name, fit in answers["fits"].items() if "gen" in fit["model"]["random"]}
    for name, fit in ((name, fit) for name, fit in fits.items() if not fit["model"]["fixed_covariates"]):
        with subtests.test(name):
            model, frame = fit["model"], plots(case, fit["model"])
            terms = [TERMS[term] for term in model["random"] if term != "gen"]
            result = fit_trial(trial_data(frame, model["response"]), MODELS[model["residual"]], terms)
            assert result.n_plots == fit["n_obs"]
            assert result.loglik == pytest.approx(fit["reml_loglik"], abs=answers["reml_loglik_tol"])
            for parameter, wanted in (fit["parameters"] | {"heritability_cullis": fit["heritability_cullis"]}).items():
                found = getattr(result, FIELDS.get(parameter, parameter))
                assert found == pytest.approx(wanted["value"], abs=wanted["tol"]), parameter
            names = np.sort(frame["gen"].dropna().unique())[result.genotype]
            for partner in answers["fits"].values():
                if partner["model"] == with_lines_fixed(model) and "blues" in partner:
                    assert_table(partner["blues"], names, result.blue, result.se, result.mean_sed)


def test_piepho_moehring_heritability_of_the_alpha_design():
    wanted = expected("oats_alpha")["heritability_piepho_moehring"]
    fit = fit_trial(trial_data(table("oats_alpha")))
    assert fit.model == "none"
    heritability = fit.var_genotype / (fit.var_genotype + fit.mean_sed**2 / 2)
    assert heritability == pytest.approx(wanted["value"], abs=wanted["tol"])


def test_swapping_rows_and_columns_swaps_the_correlations():
    frame = table("slatehall_1976")
    fit = fit_trial(trial_data(frame))
    swapped = fit_trial(trial_data(frame.rename(columns={"row": "col", "col": "row"})))
    assert (swapped.rho_col, swapped.rho_row) == pytest.approx((fit.rho_row, fit.rho_col), abs=1e-3)
    assert fit.rho_row < fit.rho_col


def test_a_lost_row_keeps_its_distance():
    frame = table("serpentine").query("row != 9")
    closed_up = frame.assign(row=frame["row"] - (frame["row"] > 9))
    assert fit_trial(trial_data(frame, "yield_gaps")).loglik == pytest.approx(-1359.26, abs=0.005)
    assert fit_trial(trial_data(closed_up, "yield_gaps")).loglik == pytest.approx(-1359.83, abs=0.005)


def test_boundary_estimates_are_flagged():
    smooth = fit_trial(trial_data(table("smooth_field_rho_bound")))
    assert smooth.model == "ar1-nugget"
    assert (smooth.var_genotype, smooth.heritability, smooth.heritability_cullis) == (0, 0, 0)
    assert any("columns is at its cap" in note for note in smooth.notes)
    assert any("genetic variance is zero" in note for note in smooth.notes)

    millet = fit_trial(trial_data(table("millet_zero_nugget")))
    assert (millet.var_nugget, millet.heritability) == (0, 1)
    assert any("nugget is zero" in note for note in millet.notes)


def test_weights_ignore_the_error_of_the_trial_mean():
    fit = fit_trial(trial_data(table("serpentine")))
    assert fit.notes == ()
    assert np.median(fit.se) > 3 * fit.mean_sed
    assert np.median(2 / fit.weight) == pytest.approx(fit.mean_sed**2, rel=0.2)


def test_an_unreplicated_trial_holds_the_variances():
    fit = fit_trial(trial_data(table("tullibigeal")))
    assert fit.model == "ar1-nugget"
    assert any("variances estimated with lines random" in note for note in fit.notes)
