#!/usr/bin/env python3
"""Checks and measures the C library, as CMake builds it for the host and for emulated cores."""

import argparse
import csv
import json
import math
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from emulator import CORES, ROOT, TIMERS, Bench, Core, dpm, flash_and_ram, output

EXAMPLE = ROOT / "examples/c-firmware"
TOOLCHAIN = f"-DCMAKE_TOOLCHAIN_FILE={EXAMPLE / 'arm-none-eabi.cmake'}"
CARGO_FOLDER = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
# Its board runs at 20 MHz.
M33 = Core("m33", "thumbv8m.main-none-eabihf", 1.28)
OTHER_CORES = {
    "-mcpu=cortex-m0plus": "thumbv6m-none-eabi",
    "-mcpu=cortex-m3": "thumbv7m-none-eabi",
    "-mcpu=cortex-m4 -mfloat-abi=softfp": "thumbv7em-none-eabi",
    "$<$<COMPILE_LANGUAGE:C>:-mcpu=cortex-m7> -mfloat-abi=hard": "thumbv7em-none-eabihf",
    "-mcpu=cortex-m23": "thumbv8m.base-none-eabi",
    "-mcpu=cortex-m33+nodsp": "thumbv8m.main-none-eabi",
    "-mcpu=cortex-m55 -mfloat-abi=hard": "thumbv8m.main-none-eabihf",
}
POLICIES = ["timeout:10", "adaptive-timeout", "shadow-q", "shadow-q-forecast", "oltp"]
ROWS = [*POLICIES, "managed-timeout:10"]
# How much more flash than Rust a row may take.
FLASH_ALLOWANCE = 2048
PRINTED = {"camera": EXAMPLE / "camera.h", "nrf9160": ROOT / "dpm-c/examples/nrf9160.h"}

# In an image's disassembly: calls of floating-point routines, and the FPU's arithmetic.
FLOATING_POINT = r"<__aeabi_(?:[df](?!iv)|u?[il]2[df])|\sv(?:add|sub|mul|div|cvt|cmp)\w*\.f"
# What a learner needs only for other devices or goals than the images have.
OPTIONAL_CODE = r"<[^>]*shadow_q.*(?:shallow|quirks|means)"
SNAPSHOT_CODE = r"<[^>]*(?:snapshot|Saved)"


def build(name: str, source: Path, *options: str) -> Path:
    folder = CARGO_FOLDER / "cmake" / name
    cargo = f"-DDPM_CARGO_TARGET_DIR={CARGO_FOLDER}"
    output(["cmake", "-S", source, "-B", folder, cargo, *options], ROOT)
    output(["cmake", "--build", folder, "--parallel", "2"], ROOT)
    return folder


def build_images(core: Core) -> Path:
    return build(core.name, EXAMPLE, TOOLCHAIN, f"-DCORE={core.name}")


def image_of(images: Path, row: str) -> Path:
    return images / f"{row.removesuffix(':10')}.elf"


def replay(bench: Bench, core: Core, images: Path, row: str) -> None:
    bench.emulate(core, image_of(images, row))
    bench.compare(row.removeprefix("managed-"), f"as {row} through C on {core.name}")


def links(elf: Path, code: str) -> bool:
    return re.search(code, output(["arm-none-eabi-objdump", "-d", elf], ROOT)) is not None


def check_core(bench: Bench, core: Core) -> None:
    images = build_images(core)
    forgetful = images / "forgetful.elf"
    for policy in POLICIES:
        bench.emulate(core, forgetful, policy)
        bench.compare(policy, f"through C on {core.name}, with snapshots")
    for row in ROWS:
        replay(bench, core, images, row)

    images_by_name = {path.stem: path for path in images.glob("*.elf")}
    for code, users in [
        (FLOATING_POINT, {"forgetful", "oltp"}),
        (SNAPSHOT_CODE, {"forgetful"}),
        (OPTIONAL_CODE, {"any-setup"}),
    ]:
        found = {name for name, elf in images_by_name.items() if links(elf, code)}
        if found != users:
            sys.exit(f"on {core.name}, {sorted(found)} link {code}, and {sorted(users)} should")
    print(f"{core.name}: {len(ROWS)} images decide as in the simulator, and link what they should")


def check_choice_of_target(folder: Path) -> None:
    """Configures a project that names its core in `add_compile_options`."""
    folder.mkdir()
    (folder / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.20)
        project(cores C)
        include("{ROOT}/dpm-c/cmake/RustTarget.cmake")
        function(print_target)
            set_directory_properties(PROPERTIES COMPILE_OPTIONS "${{ARGN}}")
            dpm_rust_target(target)
            message(STATUS "target ${{target}}")
        endfunction()
        """
        + "".join(f"print_target({flags})\n" for flags in OTHER_CORES)
    )
    text = output(["cmake", "-B", "build", TOOLCHAIN], folder)
    if (found := re.findall(r"-- target (.*)", text)) != list(OTHER_CORES.values()):
        sys.exit(f"CMake picks {found} for {OTHER_CORES}")


def printed(device: str) -> str:
    return output([dpm(), "devices", "--c", device], ROOT)


def write_requests(folder: Path) -> None:
    """Synthetic: three sources, two of them with deadlines, and gaps from a second to hours."""
    rng = random.Random(0)
    rows, requests, time = ["time_s,deadline_s,source"], [], 0
    for index in range(600):
        source = index if index < 3 else rng.randrange(3)
        deadline = [0, 20, 600][source]
        rows.append(f"{time / 1e6:.6f},{deadline or ''},{source}")
        requests.append(f"{{{time}, {{{deadline} * DPM_SECOND, {source + 1}, false, false}}}},")
        time += round(1e6 * 30_000 ** (rng.random() ** 2))
    (folder / "trace.csv").write_text("\n".join(rows))
    (folder / "trace.h").write_text("\n".join(requests))


def check_presets(folder: Path) -> None:
    """Runs each preset's printed constant on the host, beside the simulator."""
    names = sorted(path.stem for path in (ROOT / "dpm-sim/devices").glob("*.toml"))
    for name in names:
        (folder / f"{name}.h").write_text(printed(name))
    includes = "".join(f'#include "{name}.h"\n' for name in names)
    calls = " ".join(f'DEVICE("{x}", {x.upper().replace("-", "_")}_DEVICE)' for x in names)
    (folder / "devices.h").write_text(f"{includes}#define EACH_DEVICE {calls}\n")
    write_requests(folder)

    flags = ["-O1", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I.", f"-I{ROOT}/dpm-c/include"]
    library = CARGO_FOLDER / "firmware/libdpm_c.a"
    output(["cc", *flags, EXAMPLE / "presets.c", library, "-lm", "-o", "presets"], folder)
    runs = list(csv.reader(output([folder / "presets"], folder).splitlines()))
    for options, cycles, latency_us, joules in runs:
        run = json.loads(output([dpm(), "run", "trace.csv", *options.split(), "--json"], folder))
        ours = int(cycles), int(latency_us) / 1e6 / run["requests"], float(joules)
        simulated = run["sleep_cycles"], run["mean_latency_s"], run["energy_j"]
        if not all(map(math.isclose, ours, simulated)):
            sys.exit(f"{options}: C gives {ours}, but the simulator {simulated}")
    print(f"host: {len(runs)} runs on {len(names)} printed presets total as in the simulator")


def check_manual(folder: Path) -> None:
    """Compiles the manual's examples as one file. They call a board's functions undeclared."""
    blocks = re.findall(r"```c\n(.*?)```", (ROOT / "docs/c.md").read_text(), re.DOTALL)
    (folder / "manual.c").write_text("".join(blocks))
    includes = [f"-I{ROOT}/dpm-c/{name}" for name in ("include", "examples")]
    flags = ["-std=c11", "-Werror", "-Wno-implicit-function-declaration"]
    output(["cc", *flags, *includes, "-c", "manual.c"], folder)
    names = set(re.findall(r"\b(?:dpm|DPM)_\w+", (ROOT / "docs/c.md").read_text()))
    known = re.findall(r"\w+", (ROOT / "dpm-c/include/dpm.h").read_text())
    if unknown := names - {*known, "DPM_RUST_TARGET"}:
        sys.exit(f"the manual names {sorted(unknown)}, which the header does not")


def check(folder: Path) -> None:
    for device, header in PRINTED.items():
        if header.read_text() != printed(device):
            sys.exit(f"run `dpm devices --c {device} > {header.relative_to(ROOT)}`")
    check_manual(folder)
    tests = build("host", ROOT / "dpm-c/tests")
    subprocess.run(["ctest", "--output-on-failure", "--timeout", "60"], cwd=tests, check=True)
    check_presets(folder)
    check_choice_of_target(folder / "cores")
    bench = Bench(folder / "bursty", ["bursty", "--requests", "300"])
    for core in [*CORES, M33]:
        check_core(bench, core)


def costs(folder: Path) -> Iterator[dict[str, int | str]]:
    in_rust = csv.DictReader(output([ROOT / "examples/firmware/measure", *ROWS], ROOT).splitlines())
    rust_flash = {(row["core"], row["policy"]): int(row["flash_bytes"]) for row in in_rust}
    road, timers = Bench(folder / "road", ["road"]), Bench(folder / "timers", TIMERS)
    for core in CORES:
        images = build_images(core)
        for row in ROWS:
            bench = timers if row == "shadow-q-forecast" else road
            replay(bench, core, images, row)
            baseline = "managed-baseline" if row.startswith("managed") else "baseline"
            flash, ram = flash_and_ram(image_of(images, row))
            base_flash, base_ram = flash_and_ram(image_of(images, baseline))
            yield {
                "core": core.name,
                "policy": row,
                "instructions_per_request": round(
                    bench.reading(core).instructions / bench.requests
                ),
                "ram_bytes": ram - base_ram,
                "flash_bytes": flash - base_flash,
                "flash_over_rust": flash - base_flash - rust_flash[core.name, row],
            }


def measure(folder: Path) -> None:
    rows = list(costs(folder))
    writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    # Rust's managed row has a driver that cannot fail, and so no code for failures.
    alike = [row for row in rows if row["policy"] in POLICIES]
    if over := {str(x["policy"]) for x in alike if int(x["flash_over_rust"]) > FLASH_ALLOWANCE}:
        sys.exit(f"over {FLASH_ALLOWANCE} bytes more flash than in Rust: {', '.join(sorted(over))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, action, text in [
        ("check", check, "run the tests, and compare decisions with the simulator's"),
        ("measure", measure, "print the costs as CSV, and fail if flash is far over Rust's"),
    ]:
        commands.add_parser(name, help=text).set_defaults(action=action)
    action = parser.parse_args().action
    with tempfile.TemporaryDirectory() as folder:
        action(Path(folder))


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(str(error))
