#!/usr/bin/env python3
"""Measures and checks examples/firmware on emulated cores."""

import argparse
import csv
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from emulator import CORES, ROOT, TIMERS, Bench, Core, flash_and_ram, image, output

KIB = 1024
# Instructions per request by core, bytes of RAM, and bytes of flash by core.
BUDGETS = {
    "lean-timeout:10": ({"m4f": 120, "m0": 200}, 64, {"m4f": 1280, "m0": 1536}),
    "timeout:10": ({"m4f": 250, "m0": 450}, 256, {"m4f": 3072, "m0": 3328}),
    "managed-timeout:10": ({"m4f": 500}, 384, {"m4f": 5 * KIB}),
    "shadow-q": ({"m4f": 1500, "m0": 3000}, KIB, {"m4f": 9 * KIB, "m0": 10 * KIB}),
    "shadow-q-forecast": ({"m4f": 3000}, 1792, {"m4f": 14 * KIB}),
    "oltp": ({"m4f": 6000}, 3 * KIB, {"m4f": 12 * KIB}),
}
MANAGED_ROWS = ["managed-timeout:10", "managed-async-timeout:10"]
# Rows that are a policy under something other than the full manager, with that policy.
OTHER_ROWS = dict.fromkeys(["by-hand-timeout:10", "lean-timeout:10", *MANAGED_ROWS], "timeout:10")
CONTROLLER_STEP_BUDGETS = {"m4f": 150, "m0": 300}


@dataclass(frozen=True)
class Cost:
    core: str
    policy: str
    instructions_per_request: int
    ram_bytes: int
    flash_bytes: int
    worst_call_instructions: int
    stack_bytes: int


def all_policies() -> list[str]:
    source = (ROOT / "examples/every-policy/src/lib.rs").read_text()
    return re.findall(r'^    "([^"+]+)" =>', source, re.MULTILINE)


def cost_of(bench: Bench, core: Core, policy: str, elf: Path, base: tuple[int, int]) -> Cost:
    """Runs an image. `base` is the flash and static RAM of the same firmware with no manager."""
    flash, static_ram = flash_and_ram(elf)
    bench.emulate(core, elf)
    bench.compare(OTHER_ROWS.get(policy, policy), f"as {policy} on {core.name}")
    reading = bench.reading(core)
    return Cost(
        core.name,
        policy,
        round(reading.instructions / bench.requests),
        reading.ram + static_ram - base[1],
        flash - base[0],
        round(reading.worst_call),
        reading.stack,
    )


def forbid_other_panics(elf: Path) -> None:
    """Stops if the image can panic, other than by polling an `async fn` that has finished."""
    listing = output(["arm-none-eabi-objdump", "--disassemble", "--demangle", elf], ROOT)
    calls = re.findall(r"\tb\S*\s+\w+ <(core::panicking::[^+>]+)>", listing)
    others = [name for name in calls if not name.endswith("panic_const_async_fn_resumed")]
    # That one panic calls `panic_fmt`, as every other would.
    if others != ["core::panicking::panic_fmt"]:
        sys.exit(f"{elf} should call panic_fmt once, but calls {others}")


def costs(bench: Bench, policies: Sequence[str]) -> Iterator[Cost]:
    timers = Bench(bench.folder / "timers", TIMERS)
    for core in CORES:
        bases: dict[str, tuple[int, int]] = {}
        for policy in policies:
            name = "managed" if policy in MANAGED_ROWS else "measured"
            if name not in bases:
                bases[name] = flash_and_ram(image(core, name))
            elf = image(core, name, DPM_POLICY=policy)
            if "async" in policy:
                forbid_other_panics(elf)
            on = timers if policy == "shadow-q-forecast" else bench
            yield cost_of(on, core, policy, elf, bases[name])


def print_managed_extremes(folder: Path) -> None:
    """Requests that come back to back always find the part awake; a minute apart, asleep."""
    print("core,policy,part,instructions_per_request")
    for part, period in (("awake", "1"), ("asleep", "60")):
        bench = Bench(folder / part, ["periodic", "--period", period, "--requests", "1000"])
        for cost in costs(bench, MANAGED_ROWS):
            print(f"{cost.core},{cost.policy},{part},{cost.instructions_per_request}", flush=True)


def print_csv(rows: Iterable[Cost], last_column: str) -> None:
    columns = list(Cost.__dataclass_fields__)
    columns = columns[: columns.index(last_column) + 1]
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(columns)
    for row in rows:
        out.writerow(getattr(row, column) for column in columns)
        sys.stdout.flush()


def within(what: str, figure: int, budget: int | None) -> bool:
    is_met = budget is None or figure <= budget
    print(f"{what}: {figure} of {budget or 'any'}{'' if is_met else '  OVER'}")
    return is_met


def budgets(bench: Bench) -> None:
    met = []
    for cost in costs(bench, list(BUDGETS)):
        instructions, ram, flash = BUDGETS[cost.policy]
        what = f"{cost.policy} on {cost.core}"
        per_request = cost.instructions_per_request
        met += [
            within(f"{what}, instructions", per_request, instructions.get(cost.core)),
            within(f"{what}, RAM", cost.ram_bytes, ram),
            within(f"{what}, flash", cost.flash_bytes, flash.get(cost.core)),
        ]
    for core in CORES:
        bench.emulate(core, image(core, "controller_step"))
        reading = bench.reading(core)
        what = f"controller's step on {core.name}, instructions"
        budget = CONTROLLER_STEP_BUDGETS[core.name]
        met += [
            within(f"{what}, mean", round(reading.instructions / reading.calls), budget),
            within(f"{what}, worst", round(reading.worst_call), budget),
        ]
    if not all(met):
        sys.exit("a budget is exceeded")


def check(bench: Bench, policies: Sequence[str]) -> None:
    for core in CORES:
        elf = image(core, "forgetful")
        for policy in policies:
            bench.emulate(core, elf, policy)
            bench.compare(policy, f"on {core.name}, resumed at every event")
        print(f"{core.name}: {len(policies)} policies decide as in the simulator")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    measuring = commands.add_parser("measure", help="print each policy's costs as CSV")
    measuring.add_argument(
        "--detail", action="store_true", help="add the worst call and the stack depth"
    )
    checking = commands.add_parser(
        "check", help="resume from a snapshot at every event, and compare decisions"
    )
    for command in (measuring, checking):
        command.add_argument("policies", nargs="*", help="default: all")
    commands.add_parser("budgets", help="fail if a cost exceeds its budget")
    commands.add_parser("measure-managed", help="print the costs of Managed, awake and asleep")
    args = parser.parse_args()

    known = [*(OTHER_ROWS if args.command == "measure" else []), *all_policies()]
    policies = getattr(args, "policies", None) or known
    if unknown := set(policies) - set(known):
        parser.error(f"no policy {min(unknown)}; choose from {', '.join(known)}")
    with tempfile.TemporaryDirectory() as name:
        # Costs are of the whole day; checks are brief, since they run in CI.
        is_check = args.command == "check"
        bench = Bench(Path(name), ["bursty", "--requests", "300"] if is_check else ["road"])
        if args.command == "measure":
            print_csv(costs(bench, policies), "stack_bytes" if args.detail else "flash_bytes")
        elif args.command == "measure-managed":
            print_managed_extremes(Path(name))
        elif args.command == "budgets":
            budgets(bench)
        else:
            check(bench, policies)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(str(error))
