#!/usr/bin/env python3
"""Times the command on synthetic boards, and fails if it is slow or not linear."""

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
RAIL = BOARD[BOARD.index("idle") :]
SMALL_DEVICES = ["nrf24l01", "sx1262", "w25q128"]
PARTS = ["modem", "spare", "receiver", "lora", "flash", "archive", "radio"]
SOURCES = ["plain,", "telemetry,600", "telemetry,600", "alarm,40"]
TARGET_S = 5.0


def write_log(path: Path, requests: int, parts: list[str]) -> None:
    draw, time = random.Random(1), 0.0
    with path.open("w") as log:
        log.write("time_s,part,source,deadline_s\n")
        for _ in range(requests):
            time += draw.expovariate(1 / 10)
            log.write(f"{time:.3f},{draw.choice(parts)},{draw.choice(SOURCES)}\n")


def cpu_seconds(command: list[str]) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return used() - before


def require(is_met: bool, fault: str) -> None:
    if not is_met:
        sys.exit(f"too slow: {fault}")


def large_board(is_nested: bool) -> str:
    """Sixty parts and four rails. If nested, the rails form a chain, and each carries fifteen parts."""
    text = 'supply = "3.3 V"\n'
    for rail in range(4):
        on = f'on = "r{rail - 1}"\n' if is_nested and rail else ""
        text += f"[parts.r{rail}]\n{on}[parts.r{rail}.device]\n{RAIL}"
    for part in range(60):
        on = f'on = "r{part % 4}"\n' if is_nested else ""
        text += f'[parts.p{part}]\ndevice = "{SMALL_DEVICES[part % 3]}"\n{on}'
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dpm", help="a release build of dpm")
    dpm = parser.parse_args().dpm

    for arguments in ["compare --board tracker", "run --board solar"]:
        seconds = cpu_seconds([dpm, *arguments.split()])
        print(f"{arguments}: {seconds:.2f} s of CPU time")
        require(seconds < 2, arguments)

    with tempfile.TemporaryDirectory() as folder:
        board, log = Path(folder) / "board.toml", Path(folder) / "log.csv"

        def compare(title: str, text: str, parts: list[str], requests: int, *goal: str) -> float:
            board.write_text(text)
            write_log(log, requests, parts)
            seconds = cpu_seconds([dpm, "compare", str(log), "--board", str(board), *goal])
            print(f"{' '.join([title, *goal])}, {requests} requests: {seconds:.2f} s of CPU time")
            return seconds

        many = [f"p{part}" for part in range(60)]
        for requests in [2_000, 20_000]:
            flat = compare("64 parts, flat", large_board(False), many, requests)
            nested = compare("64 parts, nested", large_board(True), many, requests)
            require(nested <= 10 * flat, "nested rails")
        for goal in [["--price", "0"], ["--mean-power", "30mW"]]:
            small, large = (compare("8 parts", BOARD, PARTS, 10**n, *goal) for n in [4, 5])
            require(large <= min(TARGET_S, 12 * small), "a long log")


if __name__ == "__main__":
    main()
