"""BayesR against BGLR's BayesC at the lentil study's size, one core each: `python -m benchmarks.bayesr`.

Each runs in a process of its own on the same simulated data. Time is CPU time over the sweeps after burn-in, so it
leaves out set-up and compilation. The exit status is 1 if a target is missed and 2 if BGLR is not installed.
"""

import argparse
import os
import platform
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from analysis.methods.common import Floats, available_cores
from analysis.methods.prediction import Sampling, Training, fit_bayesr, predict
from winnow.simulation import simulate

CHAINS = 5
MIN_RATIO = 10
MAX_MEGABYTES = 1000
# Speed means nothing if the answers differ. The models differ a little and both runs are short.
MIN_AGREEMENT = 0.98
ONE_CORE = dict.fromkeys(["WINNOW_CORES", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
INSTALL = """BGLR was not found. Install it, for example with
    micromamba create -n peers -c conda-forge r-bglr
and put that environment's Rscript on PATH, or its full path in the RSCRIPT variable."""


@dataclass(frozen=True)
class Measurement:
    name: str
    seconds_per_chain_sweep: float
    megabytes: float
    gebv: Floats


def write_data(folder: Path) -> tuple[tuple[int, ...], Floats]:
    """Write calls, marker by marker as R reads them, and a yield of heritability 0.5. Return their shape and truth."""
    programme = simulate(size="paper", seed=1)
    truth = programme.true_values["yield"]
    programme.dosages.T.tofile(folder / "dosages.bin")
    np.save(folder / "dosages.npy", programme.dosages)
    (truth + np.random.default_rng(1).normal(0, truth.std(), len(truth))).tofile(folder / "value.bin")
    return programme.dosages.shape, truth


def run_winnow(folder: Path, burn_in: int, sweeps: int) -> Measurement:
    dosages = np.load(folder / "dosages.npy")
    clock: dict[int, float] = {}
    fit = fit_bayesr(
        Training(dosages, np.fromfile(folder / "value.bin")),
        Sampling(chains=CHAINS, iterations=sweeps, burn_in=burn_in),
        lambda done, total: clock.update({done: time.process_time()}),
    )
    gebv = predict(fit.model, dosages, training_dosages=dosages).gebv
    seconds = (clock[sweeps] - clock[burn_in]) / (sweeps - burn_in) / CHAINS
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Measurement(f"Winnow BayesR, {CHAINS} chains", seconds, peak / 1e6, gebv)


def run_bglr(rscript: str, folder: Path, shape: tuple[int, ...], burn_in: int, sweeps: int) -> Measurement:
    script = Path(__file__).with_name("bayesc.R")
    subprocess.run([rscript, script, folder, *map(str, (*shape, burn_in, sweeps))], check=True, stdout=sys.stderr)
    seconds, mebibytes, version = (folder / "bglr.txt").read_text().split()
    name = f"BGLR {version} BayesC, 1 chain"
    return Measurement(name, float(seconds), float(mebibytes) * 2**20 / 1e6, np.fromfile(folder / "gebv.bin"))


def find_rscript() -> str | None:
    rscript = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if rscript and subprocess.run([rscript, "-e", "library(BGLR)"], capture_output=True).returncode == 0:
        return rscript
    return None


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    model = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "")
    return f"{model} {platform.machine()}, {available_cores()} cores, {platform.system()}".strip()


def report(ours: Measurement, peer: Measurement, truth: Floats) -> bool:
    """Print the table, and say whether every target was met."""
    print("| Sampler | CPU ms a chain-sweep | Peak MB | Correlation with true values |\n|---|---|---|---|")
    for row in (ours, peer):
        accuracy = np.corrcoef(row.gebv, truth)[0, 1]
        print(f"| {row.name} | {row.seconds_per_chain_sweep * 1000:.1f} | {row.megabytes:.0f} | {accuracy:.3f} |")
    print("\nPeak memory is Winnow's whole process, scoring included, and R's heap alone.\n")
    ratio = peer.seconds_per_chain_sweep / ours.seconds_per_chain_sweep
    agreement = np.corrcoef(ours.gebv, peer.gebv)[0, 1]
    targets = [
        (ratio >= MIN_RATIO, f"{ratio:.1f} times faster a chain-sweep (target {MIN_RATIO})"),
        (ours.megabytes < MAX_MEGABYTES, f"{ours.megabytes:.0f} MB at peak (target under {MAX_MEGABYTES})"),
        (agreement >= MIN_AGREEMENT, f"GEBVs correlate {agreement:.4f} (target {MIN_AGREEMENT})"),
    ]
    for met, words in targets:
        print(f"{'met' if met else 'MISSED'}: {words}")
    return all(met for met, _ in targets)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--burn-in", type=int, default=300, help="sweeps before timing starts (default %(default)s)")
    parser.add_argument("--timed", type=int, default=600, help="sweeps timed (default %(default)s)")
    options = parser.parse_args()
    if min(options.burn_in, options.timed) < 10:
        parser.error("--burn-in and --timed must each be at least 10")
    if (rscript := find_rscript()) is None:
        print(INSTALL, file=sys.stderr)
        return 2

    machine = hardware()
    os.environ.update(ONE_CORE)
    sweeps = options.burn_in + options.timed
    # A child inherits its parent's peak memory, so the simulation too gets a process of its own.
    fresh_processes = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as name, fresh_processes:
        folder = Path(name)
        print("Simulating", file=sys.stderr)
        shape, truth = fresh_processes.submit(write_data, folder).result()
        print("Running Winnow", file=sys.stderr)
        ours = fresh_processes.submit(run_winnow, folder, options.burn_in, sweeps).result()
        print("Running BGLR", file=sys.stderr)
        peer = run_bglr(rscript, folder, shape, options.burn_in, sweeps)
    print(f"{shape[0]:,} lines x {shape[1]:,} markers, {options.timed} sweeps after {options.burn_in}; {machine}\n")
    return 0 if report(ours, peer, truth) else 1


if __name__ == "__main__":
    sys.exit(main())
