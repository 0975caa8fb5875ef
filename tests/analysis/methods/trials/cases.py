"""Read the reference cases, and build their models for the REML engine."""

import json

import numpy as np
import pandas as pd

from analysis.methods.trials import TrialData
from analysis.methods.trials.mixed_model import MixedModel
from analysis.methods.trials.residuals import Independent, Spatial
from tests.reference import reference


def expected(case):
    return json.loads(reference(f"trials/{case}/expected.json").read_text())


def table(case, name="data.csv"):
    return pd.read_csv(reference(f"trials/{case}/{name}"), dtype={"gen": str})


def codes(frame, term):
    return frame.groupby(term.split(":")).ngroup().to_numpy()


def trial_data(frame, response="yield"):
    def labels(name):
        return frame[name].fillna("").tolist() if name in frame else [""] * len(frame)

    def positions(name):
        return frame[name].to_numpy(float) if name in frame else np.full(len(frame), np.nan)

    return TrialData(
        value=frame[response].to_numpy(float),
        genotype=pd.factorize(frame["gen"], sort=True)[0],
        rep=labels("rep"),
        block=labels("block"),
        treatment=labels("treatment"),
        row=positions("row"),
        column=positions("col"),
    )


class Case:
    """A model in the reference's terms, with its factors coded 0/1."""

    def __init__(self, frame, response, fixed, random, covariates=(), residual="iid", known=None):
        frame = frame[frame[response].notna()]
        line, self.lines = pd.factorize(frame["gen"], sort=True)
        lines_random = "gen" in random
        columns, average = [np.ones((len(frame), int(lines_random)))], [1.0] * lines_random
        for factor in (factor for factor in fixed if factor != "gen"):
            dummies = pd.get_dummies(frame[factor]).to_numpy(float)
            columns.append(dummies[:, 1:])
            average += [1 / dummies.shape[1]] * (dummies.shape[1] - 1)
        for covariate in covariates:
            columns.append(frame[[covariate]].to_numpy(float))
            average.append(frame[covariate].mean())
        if residual == "iid":
            structure = Independent(line, known)
        else:
            row, column = frame["row"].to_numpy(float), frame["col"].to_numpy(float)
            structure = Spatial(line, row, column, nugget=residual.endswith("nugget"))
        terms = {term: codes(frame, term) for term in random if term != "gen"}
        self.model = MixedModel(frame[response].to_numpy(float), structure, np.hstack(columns), terms, lines_random)
        self.average = np.pad(average, (0, self.model.design.shape[1] - len(average)))

    def ls_means(self, solution):
        with_lines, with_effects = solution.covariances_with(self.average)
        variance = solution.line_variances() + 2 * with_lines + self.average @ with_effects
        return solution.lines + self.average @ solution.effects, np.sqrt(variance)


def engine_name(name):
    return "genotype" if name == "var_gen" else name.removeprefix("var_")


def assert_table(block, names, estimate, se, mean_sed=None):
    """Compare estimates with one of the reference's tables, within its own tolerances."""
    assert sorted(block["estimate_and_se"]) == sorted(names)
    wanted = np.array([block["estimate_and_se"][name] for name in names])
    np.testing.assert_allclose(estimate, wanted[:, 0], rtol=0, atol=block["tol"]["estimate"])
    np.testing.assert_allclose(se, wanted[:, 1], rtol=0, atol=block["tol"]["se"])
    if mean_sed is not None:
        assert abs(mean_sed - block["mean_sed"]) <= block["tol"]["mean_sed"]
