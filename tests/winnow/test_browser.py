"""The whole path in a real browser, against `winnow serve` with its broker, worker and scheduler."""

import shutil

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.installation import get_json, installation
from tests.simulated import Loader, dosages

PATIENCE = 180_000
expect.set_options(timeout=30_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=found, args=QUIET)
        except Error:
            if found:
                raise
            pytest.skip("there is no Chromium on PATH, and Playwright has none of its own")
        yield browser.new_page(viewport={"width": 1400, "height": 1000})
        browser.close()


def test_a_manager_updates_a_model_and_sees_the_new_list_version(page, tmp_path):
    faults = []
    page.on("pageerror", faults.append)
    page.on("response", lambda response: response.status >= 400 and faults.append(response.url))
    page.on(
        "request", lambda request: request.url.startswith(("http://127.0.0.1", "data:")) or faults.append(request.url)
    )
    with installation(tmp_path) as winnow:
        loader = Loader(tmp_path, run=winnow)
        is_late = loader.plots.trial == loader.plots[loader.plots.year == 2024].dropna(subset="yield").trial.min()
        loader.trials(loader.plots[~is_late])
        loader.genotypes(dosages())
        winnow("model", "add", "yield")
        winnow("selection", "add", "best", "--top", 10)
        winnow("nightly")
        password = winnow("user", "add", "manager", "--role", "manager").split()[-1]
        token = winnow("token", "create").strip()
        loader.trials(loader.plots[is_late])

        with winnow.serving("serve") as (address, _):
            page.goto(address)
            page.get_by_label("Username").fill("manager")
            page.get_by_label("Password").fill(password)
            page.get_by_role("button", name="Log in").click()
            page.get_by_role("link", name="yield", exact=True).click()
            page.get_by_role("button", name="Update now").click()
            expect(page.locator("#job progress")).to_be_visible()
            expect(page.get_by_text("Refitted; version 2 is published")).to_be_visible(timeout=PATIENCE)

            page.get_by_role("link", name="Selection list best").click()
            expect(page.get_by_role("heading", name="best version 2")).to_be_visible()
            served = get_json(f"{address}/api/v1/selection-lists/best/entries/", token)
            assert served["version"] == 2
            expect(page.locator("#best-version-2 td a")).to_have_text([row["germplasm"] for row in served["results"]])

            page.get_by_role("link", name="Runs").click()
            page.get_by_role("link", name="New run: Breeding values").click()
            page.get_by_label("Seed").fill("5")
            page.get_by_role("button", name="Start the run").click()
            expect(page.get_by_role("heading", name="Top lines for boron")).to_be_visible(timeout=PATIENCE)
            page.get_by_label("Trait").select_option(label="yield")
            expect(page.get_by_role("heading", name="Top lines for yield")).to_be_visible()
            expect(page.locator("#field .heatmaplayer image")).to_have_count(3)
            expect(page.locator("#traces .scatterlayer .trace")).to_have_count(15)

            expect(page.get_by_role("button", name="Share chart")).to_have_count(0)

            page.get_by_role("link", name="API reference").click()
            expect(page.locator(".opblock").first).to_be_visible()
        assert winnow.server.returncode == 0
    assert faults == []
