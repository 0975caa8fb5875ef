import numpy as np
import pandas as pd
import pytest
from cyvcf2 import VCF

from winnow.simulation import simulate, write_files

MISSING = 3


@pytest.fixture(scope="module")
def files(programme, tmp_path_factory):
    return write_files(programme, tmp_path_factory.mktemp("programme"))


def read_calls(path):
    reader = VCF(str(path), gts012=True)
    return reader.samples, np.array([variant.gt_types.copy() for variant in reader]).T


def test_vcf_holds_the_true_calls_with_some_missing(programme, files):
    samples, calls = read_calls(files.genotypes)
    called = calls != MISSING
    assert samples == programme.line_names
    assert np.array_equal(calls[called], programme.dosages[called])
    assert called.mean() == pytest.approx(0.99, abs=0.002)
    assert "simulated" in VCF(str(files.genotypes)).raw_header


def test_tables_agree_with_the_programme(programme, files):
    plots = pd.concat(map(pd.read_csv, files.trials))
    for trial in programme.trials:
        rows = plots[plots.trial == trial.name]
        assert rows.germplasm.tolist() == [programme.line_names[line] for line in trial.layout.lines]
        for name, values in trial.values.items():
            np.testing.assert_allclose(rows[name], values)
    assert pd.read_csv(files.traits).name.tolist() == list(programme.true_values)
    assert pd.read_csv(files.pedigree).female.isna().sum() == 16
    np.testing.assert_allclose(pd.read_csv(files.true_values)["yield"], programme.true_values["yield"], atol=1e-5)


def test_the_same_seed_gives_the_same_bytes(files, tmp_path):
    write_files(simulate("small"), tmp_path)
    for path in files.traits.parent.iterdir():
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()


def test_an_instalment_is_a_part_of_the_whole(programme, files, tmp_path):
    part = write_files(programme, tmp_path, years=programme.years[-1:], lines=programme.line_names[-5:])
    assert [path.read_bytes() for path in part.trials] == [files.trials[-1].read_bytes()]
    samples, calls = read_calls(part.genotypes)
    assert samples == programme.line_names[-5:]
    assert np.array_equal(calls, read_calls(files.genotypes)[1][-5:])


@pytest.mark.parametrize(
    ("subset", "message"), [({"years": [1999]}, "1999"), ({"lines": ["X"]}, "no line X"), ({"lines": []}, "at least")]
)
def test_impossible_instalments_are_refused(programme, tmp_path, subset, message):
    with pytest.raises(ValueError, match=message):
        write_files(programme, tmp_path, **subset)


def test_daily_weather_adds_up_to_the_season_that_the_plots_had(programme, files):
    days = pd.read_csv(files.weather, parse_dates=["date"])
    assert set(days.location) == set(pd.read_csv(files.locations).location)
    assert (days["min temp (C)"] < days["max temp (C)"]).all()
    for trial in (trial for trial in programme.trials if trial.season):
        own = days[(days.location == trial.location) & (days.date.dt.year == trial.year)]
        assert own["rain (mm)"].sum() == pytest.approx(trial.season.rain, abs=1.5)
        assert own["evaporation (mm)"].sum() == pytest.approx(trial.season.evaporation, abs=1.5)
        assert own["max temp (C)"].mean() == pytest.approx(trial.season.temperature, abs=0.02)
