"""A merge against published results, on a small simulated programme in which one line has two names."""

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError
from django.test import Client

from analysis.models import Gebv, ModelDefinition, SelectionEntry
from breeding.models import Germplasm
from core.models import ApiToken, Membership, Programme, User


def load_programme(winnow, write, name, second_name):
    """L0 goes by `second_name` in the second trial and in a second sample."""
    chance = np.random.default_rng(1)
    calls = pd.DataFrame(2 * chance.integers(0, 2, (60, 12)), pd.Index([f"L{n}" for n in range(60)], name="line"))
    values = calls @ chance.normal(size=12)
    plots = pd.DataFrame(
        (trial, rep, second_name if (trial, line) == ("T2", "L0") else line, 20 + value + chance.normal(0, 0.5))
        for trial in ("T1", "T2")
        for rep in (1, 2)
        for line, value in values.items()
    )
    flags = ("--create-missing", "--programme", Programme.objects.create(name=name).name)
    winnow("load", "trials", write(plots.to_csv(index=False, header=["trial", "rep", "line", "yield"])), *flags)
    samples = pd.concat([calls, calls.iloc[:1].rename({"L0": second_name})]).add_prefix("m")
    winnow("load", "genotypes", write(samples.to_csv()), "--panel", "chip", "--coding", "0/1/2", *flags)
    winnow("model", "add", "yield", "--method", "gblup", "--programme", name)
    winnow("selection", "add", "all", "--top", 100, "--programme", name)


def published(name):
    model = ModelDefinition.objects.get(programme__name=name)
    return dict(Gebv.objects.filter(run=model.published.scores).values_list("germplasm__name", "gebv"))


def test_after_a_merge_the_night_gives_the_answer_of_clean_data(winnow, write):
    load_programme(winnow, write, "Clean", "L0")
    load_programme(winnow, write, "Messy", "L-0")
    winnow("nightly")
    first, entries = published("Messy"), list(SelectionEntry.objects.order_by("pk").values())
    messy = ("--programme", "Messy")
    assert "samples on chip agree at 100.0%" in winnow("germplasm", "duplicates", *messy).rows[0]["for"]
    assert "contradict each other" in winnow("germplasm", "merge", "L1", "L2", "--dry-run", *messy).err

    assert "took over 2 plots" in winnow("germplasm", "merge", "L-0", "L0", *messy).out
    assert published("Messy") == first and list(SelectionEntry.objects.order_by("pk").values()) == entries
    assert "version 2 is published" in winnow("nightly").out
    assert published("Messy") == pytest.approx(published("Clean")) and len(first) == 61

    kept = Germplasm.objects.get(programme__name="Messy", name="L0")
    member = Membership.objects.create(programme=kept.programme, user=User.objects.create(username="reader"))
    client = Client(headers={"Authorization": f"Bearer {ApiToken(membership=member, name='t').issue()}"})
    for url in ("/api/v1/gebvs/?model=yield", "/api/v1/selection-lists/all/entries/?"):
        for version, names in ((1, {"L0", "L-0"}), (2, {"L0"})):
            results = client.get(f"{url}&version={version}&germplasm=L-0").json()["results"]
            assert {row["germplasm"] for row in results} == names
    client.force_login(member.user)
    Germplasm.objects.create(programme=kept.programme, name="Seed only")
    untyped = client.get("/admin/breeding/germplasm/?genotyped=no").context["cl"].result_list
    assert [line.name for line in untyped] == ["Seed only"]
    sections = client.get(f"/admin/breeding/germplasm/{kept.pk}/change/").context["page"].sections
    [history] = [section for section in sections if section.title == "GEBV history"]
    assert [(row[1], row[-1]) for row in history.rows if row[-1] == "L-0"] == [("replaced", "L-0")]
    assert len(history.rows) == 3 and len(history.figures[0]["data"]) == 2
    with pytest.raises(CommandError, match="L0 is in another fold"):
        winnow("run", "validate", "--model", "gblup", "--folds", write("line,fold\nL0,1\nL-0,2\n"), *messy)

    winnow("germplasm", "unmerge", "L-0", *messy)
    winnow("nightly")
    assert published("Messy") == first
