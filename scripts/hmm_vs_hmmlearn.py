"""Baum-Welch beside hmmlearn, on one core: CPU time per iteration, memory, and agreement.

    cargo build --release -p dpm-hmm --example baum_welch
    python scripts/hmm_vs_hmmlearn.py [--states 4 8 16 32] [--golden FILE.json]

Our time is that of the whole process, so it includes reading and compressing the sequence.
hmmlearn's is that of `fit` alone, and its memory is what `fit` adds to the process.
Exits with 1 if any ratio is under --least-ratio.
"""

import argparse
import json
import multiprocessing
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hmm_common import ROOT, require_ratio

PROGRAM = ROOT / "target/release/examples/baum_welch"
SYMBOLS = 5
Model = dict[str, Any]
Sequence = NDArray[np.uint8]


def synthetic_log(kind: str, length: int) -> Sequence:
    """Independent symbols, which compress worst: all equally likely, or 99% idle."""
    idle = {"uniform": 1 / SYMBOLS, "idle": 0.99}[kind]
    shares = [idle] + [(1 - idle) / (SYMBOLS - 1)] * (SYMBOLS - 1)
    return np.random.default_rng(1).choice(SYMBOLS, length, p=shares).astype(np.uint8)


def random_model(states: int) -> Model:
    random = np.random.default_rng(states)
    return {
        "start": random.dirichlet(np.ones(states)).tolist(),
        "transition": random.dirichlet(np.ones(states), states).tolist(),
        "emission": random.dirichlet(np.ones(SYMBOLS), states).tolist(),
    }


def ours(model: Model, sequences: list[Sequence], iterations: int) -> tuple[Any, float, float]:
    """The program's output, its CPU seconds and its peak MiB."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.json").write_text(json.dumps(model))
        files = [folder / f"{i}.bin" for i in range(len(sequences))]
        for sequence, file in zip(sequences, files, strict=True):
            sequence.tofile(file)
        # A child of this process would inherit its peak memory, so GNU time starts the program.
        timed = ["time", "--format=%M", f"--output={folder / 'peak'}"]
        command = [*timed, str(PROGRAM), str(folder / "model.json"), str(iterations)]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        output = subprocess.check_output([*command, *map(str, files)])
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return json.loads(output), seconds, int((folder / "peak").read_text()) / 1024


def theirs(
    model: Model, sequence: Sequence, iterations: int, mode: str
) -> tuple[list[float], float, float]:
    """hmmlearn's log-likelihoods, its CPU seconds and the MiB that fitting added."""
    hmm = CategoricalHMM(
        len(model["start"]),
        n_features=SYMBOLS,
        n_iter=iterations,
        tol=-np.inf,
        init_params="",
        implementation=mode,
    )
    hmm.startprob_, hmm.transmat_, hmm.emissionprob_ = (
        np.array(model[key]) for key in ("start", "transition", "emission")
    )
    column = sequence.astype(np.int64).reshape(-1, 1)
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    with threadpool_limits(1):
        began = time.process_time()
        hmm.fit(column)
        seconds = time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return list(hmm.monitor_.history), seconds, (peak - resident) / 2**20


def compare_speed(states: int, kind: str, length: int, iterations: int) -> float:
    """Prints a row, and returns how many times faster we are."""
    model, sequence = random_model(states), synthetic_log(kind, length)
    mode = min(("scaling", "log"), key=lambda m: theirs(model, sequence[:20_000], 1, m)[1])
    with multiprocessing.Pool(1) as fresh_process:
        history, their_seconds, their_peak = fresh_process.apply(theirs, (model, sequence, 2, mode))
    output, seconds, peak = min(
        (ours(model, [sequence], iterations) for _ in range(3)), key=lambda run: run[1]
    )
    np.testing.assert_allclose(output["history"][:2], history, rtol=1e-9)
    our_ms, their_ms = 1e3 * seconds / iterations, 1e3 * their_seconds / 2
    print(
        f"| {kind} | {states} | {our_ms:.2f} ms | {their_ms:.0f} ms ({mode}) "
        f"| {their_ms / our_ms:.0f} | {peak:.0f} MiB | {their_peak:.0f} MiB |",
        flush=True,
    )
    return their_ms / our_ms


def check_golden(path: Path) -> None:
    """Checks against stored hmmlearn results: `initial`, `sequences`, `after_1`, `after_10`, ..."""
    golden = json.loads(path.read_text())
    sequences = [np.array(sequence, np.uint8) for sequence in golden["sequences"]]
    pairs = []
    for iterations in (1, 10):
        expected = golden[f"after_{iterations}"]
        output = ours(golden["initial"], sequences, iterations)[0]
        pairs += [(output["hmm"][key], expected[key]) for key in golden["initial"]]
        pairs.append((sum(output["log_likelihoods"]), expected["log_likelihood"]))
    pairs.append((output["history"][0], golden["total_log_likelihood"]))
    output = ours(golden["initial"], sequences, 0)[0]
    pairs.append((output["log_likelihoods"], golden["log_likelihood"]))
    for (states, log_probability), expected in zip(
        output["viterbi"], golden["viterbi"], strict=True
    ):
        pairs += [
            (states, expected["path"]),
            (log_probability, expected["log_probability"]),
        ]
    worst = max(np.abs(np.subtract(found, expected)).max() for found, expected in pairs)
    print(f"largest difference: {worst:.1e}")
    if not worst <= 1e-9:
        raise SystemExit("the results differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--states", type=int, nargs="+", default=[4, 8, 16, 32])
    parser.add_argument("--length", type=int, default=1_000_000)
    parser.add_argument("--iterations", type=int, default=10)
    parser.add_argument("--least-ratio", type=float, default=30)
    parser.add_argument("--golden", type=Path, help="check against stored results instead")
    options = parser.parse_args()
    if options.golden:
        check_golden(options.golden)
        return
    print("| log | states | dpm-hmm | hmmlearn | times faster | our memory | hmmlearn's |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratio = min(
        compare_speed(states, kind, options.length, options.iterations)
        for kind in ("uniform", "idle")
        for states in options.states
    )
    require_ratio(ratio, options.least_ratio, "hmmlearn")


if __name__ == "__main__":
    main()
