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

from emulator import CORES, FIRMWARE, ROOT, TIMERS, Bench, Core, flash_and_ram, image, output

PAGE = ROOT / "docs/footprint.md"
CATALOG = ROOT / "dpm-sim/src/catalog/footprint.csv"
# A figure may exceed its record by this factor.
TOLERANCE = 1.02
# The variants of src/bin/readme.
IMAGES = ["by-hand", "timeout", "price", "mean-power", "two-parts", "two-policies", "rail"]
MANAGED_ROWS = ["managed-timeout:10", "managed-async-timeout:10"]
FOUR_STATES = "shadow-q-four-states"
# Rows that are a policy in some other setting than the full manager on the camera, with that policy.
OTHER_ROWS = {
    **dict.fromkeys(["by-hand-timeout:10", "lean-timeout:10", *MANAGED_ROWS], "timeout:10"),
    FOUR_STATES: "shadow-q",
}
PAGE_ROWS = ["lean-timeout:10", *MANAGED_ROWS, "shadow-q", FOUR_STATES, "shadow-q-forecast"]

Figures = dict[str, list[int]]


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
    device = str(FIRMWARE / "four-states.toml") if policy == FOUR_STATES else "camera"
    bench.compare(OTHER_ROWS.get(policy, policy), f"as {policy} on {core.name}", device)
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


def costs(bench: Bench, policies: Sequence[str], cores: Sequence[Core] = CORES) -> Iterator[Cost]:
    timers = Bench(bench.folder / "timers", TIMERS)
    for core in cores:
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


def whole_image(bench: Bench, name: str) -> list[int]:
    """Flash on each core, RAM, and then the stack and the longest masked time on each."""
    flash, stack, masked = [], [], []
    for core in CORES:
        elf = image(core, "readme", DPM_POLICY=name)
        forbid_other_panics(elf)
        bench.emulate(core, elf)
        reading, (flash_bytes, ram_bytes) = bench.reading(core), flash_and_ram(elf)
        flash.append(flash_bytes)
        stack.append(reading.stack)
        masked.append(round(reading.worst_call))
    return [*flash, ram_bytes, *stack, *masked]


def controller_step(bench: Bench) -> list[int]:
    """The mean instructions on each core, and then the most."""
    readings = []
    for core in CORES:
        bench.emulate(core, image(core, "controller_step"))
        readings.append(bench.reading(core))
    means = [round(it.instructions / it.calls) for it in readings]
    return [*means, *(round(it.worst_call) for it in readings)]


def figures(bench: Bench) -> tuple[Figures, Figures]:
    """The rows of the page, and those of the command's catalogue."""
    page = {name: whole_image(bench, name) for name in IMAGES}
    page["controller-step"] = controller_step(bench)
    paged = list(costs(bench, PAGE_ROWS))
    for m4f, m0 in zip(paged[: len(PAGE_ROWS)], paged[len(PAGE_ROWS) :], strict=True):
        page[m4f.policy] = [
            *(m4f.flash_bytes, m0.flash_bytes, m4f.ram_bytes),
            *(m4f.instructions_per_request, m0.instructions_per_request),
            *(m4f.worst_call_instructions, m0.worst_call_instructions),
        ]
    others = [policy for policy in all_policies() if policy not in PAGE_ROWS]
    by_policy = {
        it.policy: it for it in [*paged[: len(PAGE_ROWS)], *costs(bench, others, CORES[:1])]
    }
    catalog = {
        policy.partition(":")[0]: [by_policy[policy].flash_bytes, by_policy[policy].ram_bytes]
        for policy in all_policies()
    }
    return page, catalog


def page_row(name: str) -> re.Pattern[str]:
    return re.compile(rf"^\| `{re.escape(name)}` \|(.*)\|$", re.MULTILINE)


def record(page: Figures, catalog: Figures) -> None:
    text = PAGE.read_text()
    for name, row in page.items():
        text = page_row(name).sub(f"| `{name}` | {' | '.join(f'{x:,}' for x in row)} |", text)
    PAGE.write_text(text)
    lines = (f"{name},{flash},{ram}\n" for name, (flash, ram) in catalog.items())
    CATALOG.write_text("policy,flash_bytes,ram_bytes\n" + "".join(lines))


def hold(page: Figures, catalog: Figures) -> None:
    """Stops if a figure has outgrown its record."""
    text = PAGE.read_text()
    listed = {name: row for name, *row in csv.reader(CATALOG.read_text().splitlines())}
    rows = [(name, row, listed.get(name, [])) for name, row in catalog.items()]
    for name, row in page.items():
        found = page_row(name).search(text)
        rows.append((name, row, found[1].replace(",", "").split("|") if found else []))
    grown = [
        f"{name} is {row}, and was recorded as {[int(cell) for cell in cells]}"
        for name, row, cells in rows
        if len(cells) != len(row)
        or any(now > int(then) * TOLERANCE for now, then in zip(row, cells, strict=True))
    ]
    if grown:
        sys.exit("\n".join([*grown, "If that is meant, run `scripts/firmware.py record`."]))
    print(f"{len(rows)} rows are within {TOLERANCE - 1:.0%} of their records")


def print_csv(rows: Iterable[Cost], last_column: str) -> None:
    columns = list(Cost.__dataclass_fields__)
    columns = columns[: columns.index(last_column) + 1]
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(columns)
    for row in rows:
        out.writerow(getattr(row, column) for column in columns)
        sys.stdout.flush()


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
    images = commands.add_parser("images", help="print the whole images' figures as CSV")
    images.add_argument("images", nargs="*", help="default: all")
    commands.add_parser("record", help="write the figures into the manual and the catalogue")
    commands.add_parser("hold", help="fail if a figure is more than 2%% over its record")
    args = parser.parse_args()

    known = [*(OTHER_ROWS if args.command == "measure" else []), *all_policies()]
    policies = getattr(args, "policies", None) or known
    if unknown := set(policies) - set(known):
        parser.error(f"no policy {min(unknown)}; choose from {', '.join(known)}")
    if unknown := set(getattr(args, "images", [])) - set(IMAGES):
        parser.error(f"no image {min(unknown)}; choose from {', '.join(IMAGES)}")
    with tempfile.TemporaryDirectory() as name:
        # Costs are of the whole day; checks are brief, since they run in CI.
        is_check = args.command == "check"
        bench = Bench(Path(name), ["bursty", "--requests", "300"] if is_check else ["road"])
        if args.command == "measure":
            print_csv(costs(bench, policies), "stack_bytes" if args.detail else "flash_bytes")
        elif args.command == "images":
            print("image,flash_m4f,flash_m0,ram,stack_m4f,stack_m0,masked_m4f,masked_m0")
            for variant in args.images or IMAGES:
                print(variant, *whole_image(bench, variant), sep=",", flush=True)
        elif args.command == "record":
            record(*figures(bench))
        elif args.command == "hold":
            hold(*figures(bench))
        else:
            check(bench, policies)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(str(error))
