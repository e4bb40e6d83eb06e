"""Builds firmware images, runs them under QEMU, and compares them with the simulator."""

import csv
import json
import os
import random
import shutil
import struct
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from itertools import zip_longest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIRMWARE = ROOT / "examples/firmware"
SETTING = ["--price", "10", "--hold", "160", "--seed", "0"]
STATES = ["idle", "busy", "entering", "asleep", "waking"]
QEMU_TIMEOUT_S = 300
TIMERS = ["timers"]

Timeline = list[tuple[int, str]]


@dataclass(frozen=True)
class Core:
    name: str
    target: str
    # Of SysTick, at 64 ns an instruction: the boards run at 16 and 25 MHz.
    ticks_per_instruction: float


CORES = [
    Core("m4f", "thumbv7em-none-eabihf", 1.6),
    Core("m0", "thumbv6m-none-eabi", 1.024),
]


@dataclass(frozen=True)
class Reading:
    """What an image's meter reports, in instructions and bytes."""

    calls: int
    instructions: float
    worst_call: float
    ram: int = 0
    stack: int = 0


def output(command: Sequence[str | Path], cwd: Path, **variables: str) -> str:
    environment = {k: v for k, v in os.environ.items() if k != "DPM_POLICY"}
    return subprocess.run(
        command,
        cwd=cwd,
        env=environment | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


def built(cargo: Sequence[str | Path], cwd: Path, **variables: str) -> Path:
    """Runs a `cargo build` of one binary, and returns where that is."""
    flags = ["--quiet", "--message-format=json-render-diagnostics"]
    lines = output([*cargo, *flags], cwd, **variables).splitlines()
    return Path(next(filter(None, (json.loads(x).get("executable") for x in lines))))


def image(core: Core, name: str, **variables: str) -> Path:
    cargo: list[str | Path] = [ROOT / "scripts/cross-cargo", core.target, "build"]
    return built([*cargo, "--release", "--bin", name], FIRMWARE, **variables)


@cache
def dpm() -> Path:
    """The command: $DPM if that is set, and otherwise a fresh build."""
    if "DPM" in os.environ:
        return Path(os.environ["DPM"]).resolve()
    return built(["cargo", "build", "-p", "dpm-sim", "--bin", "dpm"], ROOT)


def flash_and_ram(elf: Path) -> tuple[int, int]:
    text, data, bss = output(["size", elf], ROOT).splitlines()[1].split()[:3]
    return int(text) + int(data), int(data) + int(bss)


def micros(seconds: str) -> int:
    return int(Decimal(seconds) * 1_000_000)


def lasting(changes: Iterable[tuple[int, str]], end: int) -> Timeline:
    """Drops states that last no time, repeats of a state, and all from `end` on."""
    timeline: Timeline = []
    for time, state in dict([(0, "idle"), *changes]).items():
        if time < end and (not timeline or timeline[-1][1] != state):
            timeline.append((time, state))
    return timeline


def words(values: Iterable[int]) -> bytes:
    return b"".join(struct.pack("<Q", value) for value in values)


def timers() -> list[tuple[float, int]]:
    """Three synthetic days of eight timers with half a second of jitter, each its own source.

    Sources are numbered in order of first arrival, as the command numbers them.
    """
    rng = random.Random(0)
    periods = [140, 190, 230, 310, 450, 600, 970, 1500]
    return sorted(
        (start + rng.uniform(0, 1), source)
        for source, period in enumerate(periods)
        for start in range(17 * source, 3 * 86_400, period)
    )


class Bench:
    """A folder with a trace, in which images and the simulator run."""

    def __init__(self, folder: Path, workload: Sequence[str]) -> None:
        """`workload` is for `dpm generate`, or is TIMERS."""
        self.folder = folder
        self.simulated: dict[tuple[str, str], Timeline] = {}
        folder.mkdir(exist_ok=True)
        shutil.copy(ROOT / "examples/every-policy/models/camera.json", folder)
        if workload == TIMERS:
            requests = timers()
            lines = (f"{time:.6f},{source}\n" for time, source in requests)
            (folder / "trace.csv").write_text("time_s,source\n" + "".join(lines))
            (folder / "sources.bin").write_bytes(words(source for _, source in requests))
        else:
            output([dpm(), "generate", *workload, "--output", "trace.csv"], folder)
        times = [micros(row[0]) for row in self.rows("trace.csv")]
        self.requests = len(times)
        (folder / "trace.bin").write_bytes(words(time - times[0] for time in times))

    def rows(self, name: str) -> list[list[str]]:
        return list(csv.reader((self.folder / name).read_text().splitlines()))[1:]

    def run(self, command: Sequence[str | Path]) -> None:
        for name in ("timeline.bin", "meter.bin"):
            (self.folder / name).unlink(missing_ok=True)
        done = subprocess.run(
            command,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=QEMU_TIMEOUT_S,
            check=False,
        )
        if done.returncode != 0:
            sys.exit(f"{' '.join(map(str, command))} failed\n{done.stdout}{done.stderr}")

    def emulate(self, core: Core, elf: Path, argument: str = "") -> None:
        self.run([FIRMWARE / "qemu", core.name, elf, argument])

    def reading(self, core: Core) -> Reading:
        found = struct.iter_unpack("<Q", (self.folder / "meter.bin").read_bytes())
        calls, ticks, worst, *sizes = (word for (word,) in found)
        # Each call's ticks include one instruction that reads the counter.
        rate = core.ticks_per_instruction
        return Reading(calls, ticks / rate - calls, max(worst / rate - 1, 0), *sizes)

    def compare(self, policy: str, where: str, device: str = "camera") -> None:
        """Stops unless the last run changed state just when the simulator does."""
        if (policy, device) not in self.simulated:
            # The command gives the forecast more places than examples/every-policy does.
            name = {"shadow-q-forecast": "shadow-q-forecast:8"}.get(policy, policy)
            flags = ["--device", device, "--policy", name, *SETTING, "--timeline", "timeline.csv"]
            output([dpm(), "run", "trace.csv", *flags], self.folder)
            rows = self.rows("timeline.csv")
            self.simulated[policy, device] = [(micros(time), state) for time, state in rows]
        simulated = self.simulated[policy, device]
        found = struct.iter_unpack("<2Q", (self.folder / "timeline.bin").read_bytes())
        changes = [(time, STATES[state]) for time, state in found]
        end = max((time for time, _ in changes), default=0)
        ours = [*lasting(changes, end), (end, "idle")]
        # An image does not say which sleep state it is in.
        *theirs, last = [(time, state.partition(":")[0]) for time, state in simulated]
        for got, wanted in zip_longest(ours, [*lasting(theirs, last[0]), last]):
            if got != wanted:
                sys.exit(f"{policy} {where}: {got} µs, but the simulator has {wanted}")
