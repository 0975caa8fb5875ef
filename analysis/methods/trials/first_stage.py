"""The analysis of single trials: choose a model, fit it with lines random and then fixed, and report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.methods.common import DataError, Floats, Ints, Progress, map_on_cores, no_progress, use_one_blas_thread
from analysis.methods.trials.design import RANDOM_TERMS, Design, TrialData
from analysis.methods.trials.mixed_model import GENOTYPE, MixedModel, Solution
from analysis.methods.trials.outliers import Suspect, find_outliers
from analysis.methods.trials.reml import RHO_CAP, estimates
from analysis.methods.trials.residuals import Independent, Spatial
from analysis.methods.trials.search import fit_reml

MODELS = ("auto", "ar1-nugget", "ar1", "none")
MIN_SPATIAL_PLOTS = 30
MIN_SPATIAL_ERROR_DF = 5
ERROR_DF_PER_PARAMETER = 10
NUMERICAL_FAILURES = (ArithmeticError, np.linalg.LinAlgError)


@dataclass(frozen=True, kw_only=True)
class TrialFit:
    """One trait in one trial. A figure that the model does not define is None.

    Variances, correlations, heritabilities and `loglik` come from the fit with lines random; the rest from the fit
    with lines fixed, in which value = BLUE + replicate and treatment effects + trend + residual.
    """

    model: str
    """The model used: ar1-nugget, ar1, none, or means where the data give no estimate of error."""
    notes: tuple[str, ...]
    n_plots: int
    mean: float
    """The plain mean of the plots."""
    var_genotype: float | None = None
    var_spatial: float | None = None
    var_nugget: float | None = None
    """The independent residual variance, under `none` too."""
    var_block: float | None = None
    var_row: float | None = None
    var_column: float | None = None
    rho_row: float | None = None
    """The correlation between neighbouring rows within a column."""
    rho_col: float | None = None
    heritability: float | None = None
    """var_genotype / (var_genotype + var_nugget)."""
    heritability_cullis: float | None = None
    loglik: float | None = None
    mean_sed: float | None = None
    genotype: Ints
    """The ids that have data, sorted; the next four arrays follow it."""
    blue: Floats
    se: Floats
    weight: Floats
    """Smith's weights. Like `se`, they are NaN under `means`."""
    plots_per_genotype: Ints
    trend: Floats
    """For each input plot, the spatial trend plus its block, row and column effects; NaN where it has no value."""
    residual: Floats
    standardised: Floats
    """For each input plot, its studentised deletion residual; NaN where there is nothing to judge it by."""
    suspects: tuple[Suspect, ...] = ()
    """Possible outliers, by their place among the input plots. They are in the fit like any other plot."""


def fit_trial(data: TrialData, model: str = "auto", random_terms: Sequence[str] = ()) -> TrialFit:
    """Adjust one trial for its design and field trend.

    `auto` takes the first of ar1-nugget, ar1 and none that the data support, and notes why it passed over any. A model
    asked for by name is fitted or refused with a `DataError`. A random term that cannot be estimated is left out and
    noted.
    """
    _check_options(model, random_terms)
    design = Design(data)
    notes = list(design.notes)
    no_error = _why_no_error(design)

    candidates = ["ar1-nugget", "ar1", "none"] if model == "auto" else [model]
    if model != "none" and (obstacle := no_error or design.spatial_obstacle() or _too_few(design, model == "auto")):
        if model != "auto":
            raise DataError(f"The {model} model cannot be fitted: {obstacle}.")
        candidates = ["none"]
        if not no_error:
            notes.append(f"No spatial model was fitted: {obstacle}.")
    if no_error:
        return _means(design, [*notes, f"The lines' errors are unknown and no trend was removed: {no_error}."])

    random = {}
    for name in (name for name in RANDOM_TERMS if name in random_terms):
        if (codes := design.random_term(name)) is None:
            notes.append(f"The random {name} term was left out: the layout gives no way to estimate it.")
        else:
            random[name] = codes

    attempts = [(candidate, random) for candidate in candidates]
    if model == "auto":
        if (blocks := design.random_term("block")) is not None:
            attempts[-1] = ("none", {"block": blocks} | random)
        if attempts[-1][1]:
            attempts.append(("none", {}))
    for candidate, terms in attempts:
        try:
            with np.errstate(divide="raise", over="raise", invalid="raise"):
                return _fit(design, candidate, terms, notes)
        except NUMERICAL_FAILURES:
            with_terms = f" with random terms ({', '.join(terms)})" if terms else ""
            title = "non-spatial" if candidate == "none" else candidate
            notes.append(f"The {title} model{with_terms} did not converge.")
    if model != "auto":
        raise DataError(f"The {model} model did not converge on this trial.")
    return _means(design, [*notes, "The lines' means were used, and their errors are unknown."])


def fit_trials(
    trials: Sequence[TrialData], model: str = "auto", random_terms: Sequence[str] = (), progress: Progress = no_progress
) -> list[TrialFit | DataError]:
    """Fit the trials on all cores. A trial that cannot be fitted gives its error in place of a fit."""
    _check_options(model, random_terms)
    use_one_blas_thread()

    def fit_or_explain(data: TrialData) -> TrialFit | DataError:
        try:
            return fit_trial(data, model, random_terms)
        except DataError as error:
            return error
        except Exception as error:  # whatever went wrong, the other trials must still be fitted
            failure = DataError(f"The trial could not be analysed ({type(error).__name__}: {error}).")
            failure.__cause__ = error
            return failure

    return map_on_cores(fit_or_explain, trials, progress)


def _check_options(model: str, random_terms: Sequence[str]) -> None:
    if model not in MODELS:
        raise DataError(f"There is no model {model!r}. Choose from {', '.join(MODELS)}.")
    for name in random_terms:
        if name not in RANDOM_TERMS:
            raise DataError(f"There is no random term {name!r}. Choose from {', '.join(RANDOM_TERMS)}.")


def _why_no_error(design: Design) -> str | None:
    """Why the trial gives no estimate of error, if it gives none."""
    if design.plots_per_line.max() == 1:
        return "no line has more than one plot"
    if design.error_df == 0:
        return "too few lines have more than one plot"
    if np.ptp(design.value) == 0:
        return "every plot has the same value"
    rounding = 1e-5 * design.centred.std() + 1e-14 * abs(design.mean)
    if design.least_squares()[1].std() <= rounding:
        return "the plots of each line agree exactly"
    return None


def _too_few(design: Design, cautious: bool) -> str | None:
    """Whether the data are too few for a spatial model. One asked for by name need only be estimable."""
    least_plots, least_df = (MIN_SPATIAL_PLOTS, MIN_SPATIAL_ERROR_DF) if cautious else (design.fixed.shape[1] + 10, 1)
    if design.n_plots < least_plots:
        return f"it needs {least_plots} plots with a value, and there are {design.n_plots}"
    if design.error_df < least_df:
        return "too few lines have more than one plot"
    return None


def _by_input_plot(design: Design, values: Floats) -> Floats:
    spread = np.full(len(design.observed), np.nan)
    spread[design.observed] = values
    return spread


def _means(design: Design, notes: Sequence[str]) -> TrialFit:
    means, residuals = design.least_squares()
    return TrialFit(
        model="means",
        notes=tuple(notes),
        n_plots=design.n_plots,
        mean=design.mean,
        genotype=design.genotype,
        blue=means,
        se=np.full(len(means), np.nan),
        weight=np.full(len(means), np.nan),
        plots_per_genotype=design.plots_per_line,
        trend=_by_input_plot(design, np.zeros(design.n_plots)),
        residual=_by_input_plot(design, residuals),
        standardised=np.full(len(design.observed), np.nan),
    )


def _residual_structure(design: Design, model: str, notes: list[str]) -> Independent | Spatial:
    if model == "none":
        return Independent(design.line)
    if n_unplaced := int((~design.placed).sum()):
        notes.append(f"Plots with no row and column ({n_unplaced}) were kept, but not adjusted for field trend.")
    spacing = design.spacing()
    for axis, step in zip(("Rows", "Columns"), spacing, strict=True):
        if step > 1:
            notes.append(f"{axis} are numbered in steps of {step}; their correlation is for one such step.")
    row, column = (
        (axis - axis[design.placed].min()) / step
        for axis, step in zip((design.row, design.column), spacing, strict=True)
    )
    structure = Spatial(design.line, row, column, nugget=model == "ar1-nugget")
    if not {"rho_row", "rho_col"} <= set(structure.names):
        notes.append("The plots lie in a single row or column, so the trend is one-dimensional.")
    return structure


def _can_estimate_again(design: Design, lines_fixed: MixedModel) -> bool:
    """Whether comparisons within lines are enough to estimate the variances, as they are not in unreplicated trials."""
    if isinstance(lines_fixed.residual, Spatial) and design.error_df < design.n_plots / 4:
        return False
    return design.error_df >= ERROR_DF_PER_PARAMETER * (len(lines_fixed.names) - 1)


def _fit(design: Design, model: str, random: dict[str, Ints], earlier_notes: Sequence[str]) -> TrialFit:
    notes = list(earlier_notes)
    structure = _residual_structure(design, model, notes)
    lines_fixed = MixedModel(design.centred, structure, design.fixed, random, lines_random=False)
    several_lines = len(design.genotype) > 1
    if several_lines:
        with_intercept = np.column_stack([np.ones(design.n_plots), design.fixed])
        maxima = fit_reml(MixedModel(design.centred, structure, with_intercept, random, lines_random=True))
        variance_fit = maxima[0]
        if _can_estimate_again(design, lines_fixed):
            blue_fit = fit_reml(lines_fixed, near=[maximum.parameters for maximum in maxima])[0]
        else:
            blue_fit = Solution(lines_fixed, variance_fit.parameters)
            notes.append(
                f"With only {design.error_df} degrees of freedom for error, the BLUEs use the variances estimated "
                "with lines random."
            )
    else:
        variance_fit = blue_fit = fit_reml(lines_fixed)[0]
        notes.append("There is only one line, so no genetic variance.")

    found = estimates(variance_fit)
    notes += _boundary_notes(found, estimates(blue_fit))
    genetic, nugget = found.get(GENOTYPE), found.get("nugget", found.get("residual"))
    heritability = cullis = None
    if genetic is not None:
        cullis = max(0.0, 1 - variance_fit.mean_variance_of_difference() / (2 * genetic)) if genetic else 0.0
        if nugget is not None:
            heritability = genetic / (genetic + nugget) if genetic else 0.0

    residual = blue_fit.independent_residuals()
    adjusted = design.centred - blue_fit.lines[design.line] - design.fixed @ blue_fit.effects[: lines_fixed.n_fixed]
    weight = blue_fit.line_weights()
    if not (weight > 0).all():
        raise ArithmeticError("a weight is not positive")
    try:
        standardised, suspects = find_outliers(design.line, blue_fit, variance_fit)
    except NUMERICAL_FAILURES:  # the fit itself is sound, and must not give way to a simpler model
        standardised, suspects = np.full(design.n_plots, np.nan), []
        notes.append("The plots could not be screened for outliers.")
    input_plot = np.flatnonzero(design.observed).tolist()
    return TrialFit(
        model=model,
        notes=tuple(notes),
        n_plots=design.n_plots,
        mean=design.mean,
        var_genotype=genetic,
        var_spatial=found.get("spatial"),
        var_nugget=nugget,
        var_block=found.get("block"),
        var_row=found.get("row"),
        var_column=found.get("column"),
        rho_row=found.get("rho_row") if found.get("spatial") else None,
        rho_col=found.get("rho_col") if found.get("spatial") else None,
        heritability=heritability,
        heritability_cullis=cullis,
        loglik=variance_fit.loglik + design.dummy_coding_shift(),
        mean_sed=float(np.sqrt(blue_fit.mean_variance_of_difference())) if several_lines else None,
        genotype=design.genotype,
        blue=blue_fit.lines + design.mean,
        se=np.sqrt(blue_fit.line_variances()),
        weight=weight,
        plots_per_genotype=design.plots_per_line,
        trend=_by_input_plot(design, adjusted - residual),
        residual=_by_input_plot(design, residual),
        standardised=_by_input_plot(design, standardised),
        suspects=tuple(replace(suspect, plot=input_plot[suspect.plot]) for suspect in suspects),
    )


def _boundary_notes(lines_random: dict[str, float], lines_fixed: dict[str, float]) -> list[str]:
    zero_means = {
        GENOTYPE: "The genetic variance is zero: the trial does not tell the lines apart.",
        "spatial": "The spatial variance is zero: no field trend was found.",
        "nugget": "The nugget is zero, so the plain heritability says nothing; use Cullis's.",
        **{name: f"The {name} variance is zero." for name in (*RANDOM_TERMS, "residual")},
    }
    notes = [note for name, note in zero_means.items() if lines_random.get(name) == 0]
    for name, axis in (("rho_row", "rows"), ("rho_col", "columns")):
        if any(fit.get("spatial") and abs(fit.get(name, 0)) > RHO_CAP - 1e-6 for fit in (lines_random, lines_fixed)):
            notes.append(
                f"The correlation between {axis} is at its cap of {RHO_CAP}. The spatial variance and the SEs of the "
                "BLUEs depend on that cap; differences between lines and their weights hardly do."
            )
    return notes
