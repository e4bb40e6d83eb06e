#!/usr/bin/env python3
"""Checks the examples for FreeRTOS, RTIC and embassy-nrf."""

import csv
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path

from c_library import CARGO_FOLDER, M4F, build, check_page, hold_rows, main, write_rows
from emulator import ROOT, Timeline, built, dpm, flash_and_ram, micros, output

EXAMPLES = ROOT / "examples"
MANUAL = ROOT / "docs/rtos.md"
SOIL = EXAMPLES / "soil-sensor"
SOIL_BOARD = SOIL / "src/bin/managed/board.rs"


def emulate(elf: Path, argument: str = "") -> str:
    """Runs an image on the emulated M4F, and returns its console."""
    machine = "qemu-system-arm -M mps2-an386 -display none -serial none -monitor none -nic none"
    # An instruction takes 16 ns, as on a core at 64 MHz. A sleep takes none of the host's time.
    options = (
        f"-icount shift=4,sleep=off -semihosting-config enable=on,target=native,arg={argument}"
    )
    command: list[str | Path] = [*machine.split(), *options.split(), "-kernel", elf]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120, check=False
    )
    # C prints to the emulator's standard error, among its own warnings.
    console = re.sub(r"(?m)^qemu-system-arm: warning.*\n", "", done.stdout + done.stderr)
    if done.returncode != 0:
        sys.exit(f"{elf.name} {argument} failed\n{console[-2000:]}")
    return console


def lasting(changes: Iterable[tuple[int, str]], end: int, tick: int) -> Timeline:
    """Drops the states that last less than a tick, repeats, and all from a tick before `end`."""
    timeline: Timeline = []
    rows = [(0, "idle"), *changes]
    for (time, state), (until, _) in zip(rows, [*rows[1:], (end + tick, "")], strict=True):
        if (
            until - time >= tick
            and time < end - tick
            and (not timeline or timeline[-1][1] != state)
        ):
            timeline.append((time, state))
    return timeline


def compare(console: str, board: Path, tick: int, folder: Path) -> None:
    """Stops unless each part changed state within a tick of when the simulator has it do so.

    A line is `MICROSECONDS,PART,STATE`, or `MICROSECONDS,PART,request,urgent|DEADLINE_SECONDS`.
    """
    requests = ["time_s,part,urgent,deadline_s"]
    ours: dict[str, Timeline] = defaultdict(list)
    for time, part, event, *demand in csv.reader(console.splitlines()):
        if event == "request":
            columns = "1," if demand == ["urgent"] else f"0,{demand[0]}"
            requests.append(f"{int(time) / 1e6:.6f},{part},{columns}")
        else:
            ours[part].append((int(time), event))
    (folder / "requests.csv").write_text("\n".join(requests))
    flags = ["--price", "0", "--timeline", "timeline.csv"]
    output([dpm(), "run", "requests.csv", "--board", board, *flags], folder)
    simulated: dict[str, Timeline] = defaultdict(list)
    for row in csv.DictReader((folder / "timeline.csv").read_text().splitlines()):
        simulated[row["part"]].append((micros(row["time_s"]), row["state"].split(":")[0]))

    end = min(max(time for x in side.values() for time, _ in x) for side in (ours, simulated))
    changes, worst = 0, 0
    for part in sorted({*ours, *simulated}):
        both = (lasting(side[part], end, tick) for side in (ours, simulated))
        for got, wanted in zip_longest(*both, fillvalue=(end, "nothing")):
            if got[1] != wanted[1] or abs(got[0] - wanted[0]) > tick:
                sys.exit(f"{part}: {got} µs, but the simulator has {wanted}")
            changes, worst = changes + 1, max(worst, abs(got[0] - wanted[0]))
    print(
        f"{len(requests) - 1} requests and {changes} changes of state in {end / 6e7:.0f} minutes,"
        f" within {worst} µs of the simulator's; a tick is {tick} µs"
    )


def rust_image(example: str, name: str) -> Path:
    cargo: list[str | Path] = [ROOT / "scripts/cross-cargo", M4F.target, "build", "--release"]
    folder = CARGO_FOLDER / "examples"
    return built([*cargo, "--target-dir", folder, "--bin", name], EXAMPLES / example)


def rtic(folder: Path) -> None:
    compare(emulate(rust_image("rtic", "dpm-rtic")), EXAMPLES / "rtic/board.toml", 10_000, folder)


def freertos_kernel() -> Path:
    """Has cargo fetch the package that carries the kernel, at the checksum in the lock file."""
    command = ["cargo", "metadata", "--quiet", "--locked", "--format-version=1"]
    packages = json.loads(output(command, EXAMPLES / "freertos/kernel"))["packages"]
    manifest = next(x["manifest_path"] for x in packages if x["name"] == "freertos-next")
    return Path(manifest).parent / "FreeRTOS-Kernel"


def freertos(folder: Path) -> None:
    example = EXAMPLES / "freertos"
    kernel = freertos_kernel()
    images = build("freertos", example, f"-DFREERTOS_KERNEL={kernel}", f"-DDPM={dpm()}")
    compare(emulate(images / "tracker.elf"), example / "board.toml", 1000, folder)
    includes = [kernel / "include", kernel / "portable/GCC/ARM_CM4F", example, images]
    includes += [EXAMPLES / "c-firmware/bare", ROOT / "dpm-c/freertos"]
    compiler = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-ffreestanding"]
    check_page(MANUAL, folder, [*compiler, *(f"-I{path}" for path in includes)])
    for seed in range(1, 7):
        print(f"seed {seed}: {emulate(images / 'stress.elf', str(seed))}", end="")


def printed_soil_board() -> str:
    command = ["compare", "requests.csv", "--board", "board.toml", "--json"]
    return str(json.loads(output([dpm(), *command], SOIL))["rust"])


def soil_figures() -> dict[str, list[int]]:
    return {
        f"soil {name}": [*flash_and_ram(rust_image(SOIL.name, name))]
        for name in ("by_hand", "managed")
    }


def soil(_: Path) -> None:
    if printed_soil_board() != SOIL_BOARD.read_text():
        sys.exit(f"{SOIL_BOARD} is not what `dpm` prints: run `scripts/rtos.py record`")
    hold_rows(soil_figures())


def record(_: Path) -> None:
    SOIL_BOARD.write_text(printed_soil_board())
    write_rows(soil_figures())


if __name__ == "__main__":
    main(
        __doc__,
        {
            freertos: "compare the emulated example with the simulator, and run the stress test",
            rtic: "compare the emulated example with the simulator",
            soil: "link the soil sensor, and hold its size to the figure in the manual",
            record: "print the soil sensor's Rust again, and write its size into the manual",
        },
    )
