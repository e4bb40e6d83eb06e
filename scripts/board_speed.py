#!/usr/bin/env python3
"""Times `dpm compare` on a synthetic board of 8 parts, and fails if it is slow or not linear."""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

BOARD = """
supply = "3.7 V"
baseline = "8 uA"
battery = { capacity = "2000 mAh" }
parts.modem = { device = "nrf9160" }
parts.spare = { device = "nrf9160-nb-iot", hold = "5 min" }
parts.receiver = { device = "sam-m8q" }
parts.lora = { device = "sx1262" }
parts.flash = { device = "w25q128", on = "rail" }
parts.archive = { device = "w25q128", on = "rail" }
parts.radio = { device = "nrf24l01", on = "rail" }
[parts.rail.device]
idle = "1 uA"
busy = "1 uA"
service = "0 s"
sleep = [{ power = "10 nA", wake = { time = "5 ms", energy = "70 uJ" } }]
"""
PARTS = ["modem", "spare", "receiver", "lora", "flash", "archive", "radio"]
SOURCES = ["plain,", "telemetry,600", "telemetry,600", "alarm,40"]
TARGET_S = 5.0


def write_log(path: Path, requests: int) -> None:
    draw, time = random.Random(1), 0.0
    with path.open("w") as log:
        log.write("time_s,part,source,deadline_s\n")
        for _ in range(requests):
            time += draw.expovariate(1 / 10)
            log.write(f"{time:.3f},{draw.choice(PARTS)},{draw.choice(SOURCES)}\n")


def cpu_seconds(command: list[str]) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return used() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dpm", help="a release build of dpm")
    dpm = parser.parse_args().dpm
    with tempfile.TemporaryDirectory() as folder:
        board, log = Path(folder) / "board.toml", Path(folder) / "log.csv"
        board.write_text(BOARD)
        for goal in [["--price", "0"], ["--mean-power", "30mW"]]:
            times = []
            for requests in [100_000, 1_000_000]:
                write_log(log, requests)
                times.append(cpu_seconds([dpm, "compare", str(log), "--board", str(board), *goal]))
                print(f"{' '.join(goal)}, {requests} requests: {times[-1]:.2f} s of CPU time")
            if times[0] > TARGET_S or times[1] > 12 * times[0]:
                sys.exit("too slow")


if __name__ == "__main__":
    main()
