#!/usr/bin/env python3
"""Writes the figures of the README and of the manual, or checks them.

Each stands in a page between `<!-- figures: NAME -->` and `<!-- end -->`.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import emulator
from emulator import ROOT

SCRIPTS = ROOT / "scripts"
RELEASE = ROOT / "target/release/dpm"
PAGES = [ROOT / "README.md", ROOT / "docs/performance.md", ROOT / "docs/recipes.md"]
BLOCK = re.compile(r"(<!-- figures: (\w+) -->\n)(.*?)(<!-- end -->)", re.DOTALL)

TRAFFIC = ["road", "poisson", "periodic --jitter 1"]
POLICIES = ["timeout:10", "shadow-q", "shadow-q-forecast:8"]
COMMANDS = [
    "inspect",
    "run --device camera --policy shadow-q --mean-power 13W --hold 160",
    "run --device camera --policy shadow-q-forecast --price 1",
    "score --device camera",
    "compare --device camera --price 1 --hold 160",
    "fit --device camera --output workload.json",
]


def dpm(arguments: str, log: str = "") -> str:
    command = [str(emulator.dpm()), *arguments.split()]
    return subprocess.run(command, input=log, capture_output=True, text=True, check=True).stdout


def result(traffic: str, arguments: str) -> Any:  # noqa: ANN401
    return json.loads(dpm(f"{arguments} - --json", dpm(f"generate {traffic}")))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


@cache
def score(traffic: str, policy: str) -> float:
    scored = result(traffic, f"score --device camera --prices 1,4,10,25,100 --policy {policy}")
    return float(scored["score"]["geometric_mean"])


@cache
def modem_watts(hold: str) -> float:
    run = f"run --device nrf9160 --policy shadow-q --price 0 --hold {hold}"
    return float(result("poisson --mean-gap 1min", run)["mean_power_w"])


def footprint(row: str) -> list[int]:
    """A row of docs/footprint.md, which the emulators' own checks hold."""
    found = re.search(
        rf"^\| `{row}` \|(.*)\|$", (ROOT / "docs/footprint.md").read_text(), re.MULTILINE
    )
    if not found:
        sys.exit(f"docs/footprint.md has no row {row}")
    return [int(cell.replace(",", "")) for cell in found[1].split("|")]


def tracker() -> str:
    report = dpm("compare --board tracker").splitlines()
    life = [line for line in report if line.startswith(("battery life", "mean power"))]
    advice = next(at for at, line in enumerate(report) if line.startswith("What to change"))
    return "\n".join(["```text", *life, "", *report[advice : advice + 5], "```\n"])


def kb(size: int) -> str:
    return f"{size / 1e3:.1f} KB"


def headlines() -> str:
    at_once, held = modem_watts("0"), modem_watts("10min")
    road, steady, timer = (score(it, "shadow-q") for it in TRAFFIC)
    forecast = score(TRAFFIC[2], "shadow-q-forecast:8")
    lean, timeout, learner = map(footprint, ["lean-timeout:10", "timeout", "price"])
    break_even = score("road", "timeout:10")
    return f"""\
- A modem whose messages can wait ten minutes takes {at_once / held:.1f} times less power.
- On traffic that changes over the day, `ShadowQ` scores {road:.2f}, and the break-even timeout {break_even:.2f}.
- On steady, random traffic it ties, at {steady:.2f}.
- On a timer's traffic it ties at {timer:.2f}, and its forecast scores {forecast:.2f}.
- The example above, as a whole image on an emulated Cortex-M4F, takes {kb(learner[0])} of flash and {kb(learner[2])} of RAM.
  With a fixed timeout it takes {kb(timeout[0])} and {kb(timeout[2])}.
- A bare timeout under `LeanManager` adds {kb(lean[0])} of flash and {lean[2]} bytes of RAM.
"""


def scores() -> str:
    rows = ([f"`{it}`", *(f"{score(it, policy):.3f}" for policy in POLICIES)] for it in TRAFFIC)
    return table(["traffic", *(f"`{policy}`" for policy in POLICIES)], rows)


def holds() -> str:
    rows = ([f"`{it}`", f"{1e3 * modem_watts(it):.2f} mW"] for it in ["0", "1min", "10min", "1h"])
    return table(["hold", "mean power"], rows)


def lora() -> str:
    rows = []
    for kind in "AC":
        test = f"cargo test -q --workspace --test drop_in class_{kind.lower()}_node -- --nocapture"
        output = subprocess.check_output(test.split(), cwd=ROOT, text=True)
        energies = re.findall(r"[\d.]+ J", output)
        wait = re.search(r"alarm was ([\d.]+) s", output)
        rows.append([f"Class {kind}", *energies, f"{1e3 * float(wait[1]):.2f} ms" if wait else ""])
    return table(["node", "the manager's energy", "the chip's", "longest wait of an alarm"], rows)


def cost(arguments: str, folder: str) -> tuple[str, str]:
    """The CPU time and the peak memory of one run of the release build."""
    quiet = subprocess.DEVNULL
    child = subprocess.Popen([RELEASE, *arguments.split()], cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"dpm {arguments} failed")
    return f"{usage.ru_utime + usage.ru_stime:.2f} s", f"{usage.ru_maxrss / 1024:.0f} MB"


def commands() -> str:
    with tempfile.TemporaryDirectory() as folder:
        for name, requests in [("small", 10**4), ("usual", 10**5), ("large", 10**6)]:
            cost(f"generate bursty --seed 9 --requests {requests} --output {name}", folder)
        rows = []
        for it in COMMANDS:
            small, usual, large = (
                cost(f"{it} {log}", folder) for log in ["small", "usual", "large"]
            )
            rows.append([f"`{it.replace(' --device camera', '')}`", small[0], usual[0], *large])
    return table(["command", "10⁴ requests", "10⁵", "10⁶", "memory at 10⁶"], rows)


def printed(script: str, *arguments: object) -> str:
    """What a benchmark prints. If it misses its target it says so, and its figures still stand."""
    command = [sys.executable, *map(str, [SCRIPTS / script, *arguments])]
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if not run.stdout:
        sys.exit(f"{script} failed")
    if run.returncode:
        print(f"{script} misses its target", file=sys.stderr)
    return run.stdout


def ipopt() -> str:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, SCRIPTS / "hmm_models.py", folder], check=True)
        return printed("hmm_vs_ipopt.py", f"{folder}/small.json", "--seconds", 10)


Figures = dict[str, Callable[[], str]]
EXACT: Figures = {it.__name__: it for it in [tracker, headlines, scores, holds, lora]}
TIMED: Figures = {
    "commands": commands,
    "boards": lambda: f"```text\n{printed('board_speed.py', RELEASE)}```\n",
    "simpy": lambda: f"```text\n{printed('simulator_speed.py')}```\n",
    "hmmlearn": lambda: printed("hmm_vs_hmmlearn.py", "--states", 4, 32),
    "ipopt": ipopt,
}


def refreshed(page: Path, figures: Figures) -> str:
    def fill(block: re.Match[str]) -> str:
        return block[1] + (figures[block[2]]() if block[2] in figures else block[3]) + block[4]

    return BLOCK.sub(fill, page.read_text())


def check() -> None:
    names = {block[2] for page in PAGES for block in BLOCK.finditer(page.read_text())}
    if odd := names ^ {*EXACT, *TIMED}:
        sys.exit(f"the pages and this script differ in {', '.join(sorted(odd))}")
    for page in PAGES:
        if new := set(refreshed(page, EXACT).splitlines()) ^ set(page.read_text().splitlines()):
            advice = f"{page.name} is out of date; run `scripts/figures.py write exact`"
            sys.exit("\n".join([*sorted(new), advice]))
    print("the figures are as the command gives them")


def write(kinds: Sequence[str]) -> None:
    if "footprint" in kinds:
        for script in ["firmware.py", "c_library.py", "rtos.py"]:
            subprocess.run([SCRIPTS / script, "record"], check=True)
    if "timed" in kinds:
        for program in ["-p dpm-sim --bin dpm", "-p dpm-hmm --example baum_welch"]:
            subprocess.run(["cargo", "build", "--release", *program.split()], cwd=ROOT, check=True)
    figures = (EXACT if "exact" in kinds else {}) | (TIMED if "timed" in kinds else {})
    for page in PAGES:
        page.write_text(refreshed(page, figures))


def main() -> None:
    kinds = ["footprint", "exact", "timed"]
    parser = argparse.ArgumentParser(description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("check", help="fail if a figure that no machine changes is out of date")
    writing = actions.add_parser("write", help="measure, and rewrite the pages")
    writing.add_argument("kind", nargs="?", choices=kinds, help="default: all")
    args = parser.parse_args()
    if args.action == "check":
        check()
    else:
        write([args.kind] if args.kind else kinds)


if __name__ == "__main__":
    main()
