import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError

from tests.analysis.test_runs import QUICK, table
from tests.simulated import dosages, lines


def validate(winnow, *flags):
    run = winnow("run", "validate", *QUICK, *flags).last_line
    return table(winnow, run, "accuracy"), table(winnow, run, "predictions").set_index("germplasm")


def test_five_fold_accuracy_is_the_mean_of_its_folds_and_has_its_sobering_companions(winnow, loaded):
    accuracy, predictions = validate(winnow)
    [row] = accuracy.to_dict("records")
    by_fold = [fold.blue.corr(fold.predicted) for _, fold in predictions.groupby("fold")]
    assert len(by_fold) == 5 and sorted(predictions.index) == sorted(lines(True))
    assert row["accuracy"] == pytest.approx(np.mean(by_fold))
    assert table(winnow, "validate", "folds").accuracy.tolist() == pytest.approx(by_fold)
    assert row["accuracy"] > row["within_family"] > 0.1
    assert row["accuracy"] > row["forward"] and row["forward_year"] == 2024


def test_shuffled_genotypes_predict_nothing(winnow, loader):
    loader.trials(loader.plots)
    loader.genotypes(dosages().set_axis(dosages().sample(frac=1, random_state=0).index))
    [row] = validate(winnow)[0].to_dict("records")
    assert pd.isna(row["accuracy"]) or abs(row["accuracy"]) < 3 * row["se"]


def test_a_years_own_plots_have_no_part_in_its_predictions(winnow, loaded):
    _, before = validate(winnow, "--scheme", "forward")
    last = loaded.plots[loaded.plots.year == 2024]
    loaded.trials(last.assign(**{"yield": last["yield"].mask(last["yield"].notna(), last["plot"] % 7)}), "--overwrite")
    _, after = validate(winnow, "--scheme", "forward")
    new = before.index[before.fold == 2024]
    assert len(new) > 20 and not set(new) & set(loaded.plots[loaded.plots.year < 2024].dropna(subset="yield").germplasm)
    assert not np.allclose(after.blue[new], before.blue[new])
    assert after.predicted[new].equals(before.predicted[new])


def test_each_model_and_scheme_gets_one_row(winnow, loaded):
    schemes = ("--scheme", "five-fold", "--scheme", "leave-year-out")
    accuracy, _ = validate(winnow, "--model", "bayesr", "--iterations", 200, *schemes)
    assert accuracy[["model", "scheme"]].agg(" ".join, axis=1).tolist() == [
        "bayesr five-fold",
        "bayesr leave-year-out",
        "gblup five-fold",
        "gblup leave-year-out",
    ]
    assert accuracy.accuracy[0] == pytest.approx(accuracy.accuracy[2], abs=0.05)


def test_a_year_without_new_lines_is_not_computable(winnow, loader):
    first = loader.plots[loader.plots.year == 2021]
    loader.trials(pd.concat([first, first.assign(year=2022, trial=first.trial + "b")]))
    loader.genotypes(dosages())
    accuracy, _ = validate(winnow, "--scheme", "forward")
    assert accuracy.accuracy.isna().all()
    assert table(winnow, "validate", "folds").note[0].startswith("not computable: 0 of its genotyped lines are new")


def test_folds_come_from_a_file_and_lines_it_leaves_out_always_train(winnow, loaded, write):
    chosen = {name: "ab"[place % 2] for place, name in enumerate(lines(True)[:60])}
    text = "Fold;Line\n" + "".join(f"{fold};{name}\n" for name, fold in chosen.items())
    _, predictions = validate(winnow, "--folds", write(text))
    assert predictions.fold.to_dict() == chosen


@pytest.mark.parametrize(
    ("text", "message"),
    [("line,fold\nA,1\nA,2\n", 'row 3, column "fold": A is in another fold'), ("line,fold\nA,1\n", "name none")],
)
def test_bad_folds_are_refused(winnow, loaded, write, text, message):
    with pytest.raises(CommandError, match=message):
        validate(winnow, "--folds", write(text))
