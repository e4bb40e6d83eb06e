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
from collections.abc import Callable
from pathlib import Path

from emulator import CORES, ROOT, TIMERS, Bench, Core, dpm, flash_and_ram, image, output
from firmware import PAGE, TOLERANCE, Figures, page_row

EXAMPLE = ROOT / "examples/c-firmware"
TOOLCHAIN = f"-DCMAKE_TOOLCHAIN_FILE={EXAMPLE / 'arm-none-eabi.cmake'}"
CARGO_FOLDER = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
M4F = next(core for core in CORES if core.name == "m4f")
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
ROWS = [*POLICIES, "managed-timeout:10", "managed-shadow-q"]
MANUAL = ROOT / "docs/c.md"
MANUAL_ROWS = ["timeout:10", "shadow-q", "managed-timeout:10", "managed-shadow-q"]
TRAFFIC = ["bursty", "--requests", "300"]
PRINTED = {"camera": EXAMPLE / "camera.h", "nrf9160": ROOT / "dpm-c/examples/nrf9160.h"}

# In an image's disassembly: calls of floating-point routines, and the FPU's arithmetic.
FLOATING_POINT = r"<__aeabi_(?:[df](?!iv)|u?[il]2[df])|\sv(?:add|sub|mul|div|cvt|cmp)\w*\.f"
DOUBLE_PRECISION = r"<__aeabi_(?:d(?!iv)|u?[ilf]2d)"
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
    # Its callers block, so its learner sees other waits than the simulator's does.
    if row != "managed-shadow-q":
        bench.compare(row.removeprefix("managed-"), f"as {row} through C on {core.name}")


def links(elf: Path, code: str) -> bool:
    return re.search(code, output(["arm-none-eabi-objdump", "-d", elf], ROOT)) is not None


def check_exports(folder: Path) -> None:
    """The library defines nothing that could stand in for the application's own."""
    symbols = output(["nm", "--extern-only", "--defined-only", "dpm-c/libdpm_c.a"], folder)
    names = re.findall(r"^\w+ \w (\S+)$", symbols, re.MULTILINE)
    others = [name for name in names if not name.startswith(("dpm_", "___asan"))]
    if others or "dpm_get" not in names:
        sys.exit(f"the library in {folder} exports {others}")


def check_core(bench: Bench, core: Core) -> Path:
    images = build_images(core)
    check_exports(images)
    forgetful = images / "forgetful.elf"
    for policy in POLICIES:
        bench.emulate(core, forgetful, policy)
        bench.compare(policy, f"through C on {core.name}, with snapshots")
    for row in ROWS:
        replay(bench, core, images, row)

    images_by_name = {path.stem: path for path in images.glob("*.elf")}
    for code, users in [
        (
            FLOATING_POINT,
            {"forgetful", "oltp", "shadow-q", "shadow-q-forecast", "managed-shadow-q"},
        ),
        (DOUBLE_PRECISION, {"forgetful"}),
        (SNAPSHOT_CODE, {"forgetful"}),
    ]:
        found = {name for name, elf in images_by_name.items() if links(elf, code)}
        if found != users:
            sys.exit(f"on {core.name}, {sorted(found)} link {code}, and {sorted(users)} should")
    print(f"{core.name}: {len(ROWS)} images decide as in the simulator, and link what they should")
    return images


def check_choice_of_target(folder: Path) -> None:
    """Configures a project that names its core in `add_compile_options`."""
    folder.mkdir()
    (folder / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.20)
        project(cores C)
        include("{ROOT}/dpm-c/cmake/RustTarget.cmake")
        function(print_target)
            set_directory_properties(PROPERTIES COMPILE_OPTIONS "${{ARGN}}")
            dpm_rust_target(target rustc)
            message(STATUS "target ${{target}}")
        endfunction()
        """
        + "".join(f"print_target({flags})\n" for flags in OTHER_CORES)
    )
    text = output(["cmake", "-B", "build", TOOLCHAIN], folder)
    if (found := re.findall(r"-- target (.*)", text)) != list(OTHER_CORES.values()):
        sys.exit(f"CMake picks {found} for {OTHER_CORES}")

    # With only a compiler named, CMake takes the build to be for the host.
    named = [
        "-DCMAKE_C_COMPILER=arm-none-eabi-gcc",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
    ]
    for flags, wanted in [("-mcpu=cortex-m0", "for thumbv6m-none-eabi"), ("", "builds neither")]:
        command = [
            "cmake",
            "-S",
            f"{ROOT}/dpm-c",
            "-B",
            f"named{flags}",
            f"-DCMAKE_C_FLAGS={flags}",
        ]
        done = subprocess.run(
            [*command, *named], cwd=folder, capture_output=True, text=True, check=False
        )
        if wanted not in " ".join((done.stdout + done.stderr).split()):
            sys.exit(f"arm-none-eabi-gcc {flags} is not told `{wanted}`:\n{done.stdout}")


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
        requests.append(
            f"{{{time}, {{.deadline_us = {deadline} * DPM_SECOND, .source = {source + 1}}}}},"
        )
        time += round(1e6 * 30_000 ** (rng.random() ** 2))
    (folder / "trace.csv").write_text("\n".join(rows))
    (folder / "trace.h").write_text("\n".join(requests))


def check_presets(folder: Path, library: Path) -> None:
    """Runs each preset's printed constant on the host, beside the simulator."""
    names = sorted(path.stem for path in (ROOT / "dpm-sim/devices").glob("*.toml"))
    for name in names:
        (folder / f"{name}.h").write_text(printed(name))
    includes = "".join(f'#include "{name}.h"\n' for name in names)
    calls = " ".join(f'DEVICE("{x}", {x.upper().replace("-", "_")}_DEVICE)' for x in names)
    (folder / "devices.h").write_text(f"{includes}#define EACH_DEVICE {calls}\n")
    write_requests(folder)

    flags = ["-O1", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I.", f"-I{ROOT}/dpm-c/include"]
    flags.append("-fsanitize=address,undefined")
    output(["cc", *flags, EXAMPLE / "presets.c", library, "-lm", "-o", "presets"], folder)
    runs = list(csv.reader(output([folder / "presets"], folder).splitlines()))
    for options, cycles, latency_us, joules in runs:
        run = json.loads(output([dpm(), "run", "trace.csv", *options.split(), "--json"], folder))
        ours = int(cycles), int(latency_us) / 1e6 / run["requests"], float(joules)
        simulated = run["sleep_cycles"], run["mean_latency_s"], run["energy_j"]
        if not all(map(math.isclose, ours, simulated)):
            sys.exit(f"{options}: C gives {ours}, but the simulator {simulated}")
    print(f"host: {len(runs)} runs on {len(names)} printed presets total as in the simulator")


def check_page(page: Path, folder: Path, compiler: list[str]) -> None:
    """Compiles a page's examples as one file. Each must check every status, and each name exist."""
    names = set(re.findall(r"\b(?:dpm|DPM)_\w+", page.read_text()))
    sources = ["include/dpm.h", "freertos/dpm_freertos.h", "CMakeLists.txt"]
    known = re.findall(r"\w+", "".join((ROOT / "dpm-c" / name).read_text() for name in sources))
    if unknown := names - set(known):
        sys.exit(f"{page.name} names {sorted(unknown)}, which the header does not")

    blocks = re.findall(r"```c\n(.*?)```", page.read_text(), re.DOTALL)
    (folder / "manual.c").write_text("".join(blocks))
    header = (ROOT / "dpm-c/include/dpm.h").read_text()
    strict = re.sub(r"(?m)^dpm_status ", "__attribute__((warn_unused_result)) dpm_status ", header)
    (folder / "dpm.h").write_text(strict)
    # They call a board's functions undeclared.
    flags = ["-std=c11", "-Werror", "-Wno-implicit-function-declaration"]
    output([*compiler, *flags, "-I.", f"-I{ROOT}/dpm-c/examples", "-c", "manual.c"], folder)


def table_row(name: str) -> re.Match[str]:
    return page_row(name).search(PAGE.read_text()) or sys.exit(f"{PAGE.name} has no row {name}")


def write_rows(rows: Figures) -> None:
    for name, figures in rows.items():
        row, cells = table_row(name), " | ".join(f"{figure:,}" for figure in figures)
        PAGE.write_text(f"{row.string[: row.start(1)]} {cells} {row.string[row.end(1) :]}")


def hold_rows(rows: Figures) -> None:
    """Stops if a figure has outgrown its record."""
    for name, figures in rows.items():
        recorded = [int(cell) for cell in table_row(name)[1].replace(",", "").split("|")]
        print(f"{name} is {figures}, and was recorded as {recorded}")
        if any(now > then * TOLERANCE for now, then in zip(figures, recorded, strict=True)):
            sys.exit(f"If that is meant, run `{sys.argv[0]} record`.")


def cost(bench: Bench, core: Core, images: Path, row: str) -> list[int]:
    """Flash and RAM over the image with no manager, and instructions per request."""
    replay(bench, core, images, row)
    baseline = "managed-baseline" if row.startswith("managed") else "baseline"
    flash, ram = flash_and_ram(image_of(images, row))
    base_flash, base_ram = flash_and_ram(image_of(images, baseline))
    instructions = round(bench.reading(core).instructions / bench.requests)
    return [flash - base_flash, ram - base_ram, instructions]


def manual_figures(bench: Bench, images: Path) -> Figures:
    """The last row is the one before it in Rust, which must decide alike."""
    figures = {f"C {row}": cost(bench, M4F, images, row) for row in MANUAL_ROWS}
    timeline = (bench.folder / "timeline.bin").read_bytes()
    base_flash, base_ram = flash_and_ram(image(M4F, "managed"))
    elf = image(M4F, "managed", DPM_POLICY=MANUAL_ROWS[-1])
    bench.emulate(M4F, elf)
    if (bench.folder / "timeline.bin").read_bytes() != timeline:
        sys.exit(f"{MANUAL_ROWS[-1]} decides otherwise in C than in Rust")
    flash, ram = flash_and_ram(elf)
    instructions = round(bench.reading(M4F).instructions / bench.requests)
    return figures | {f"Rust {MANUAL_ROWS[-1]}": [flash - base_flash, ram - base_ram, instructions]}


def check(folder: Path) -> None:
    for device, header in PRINTED.items():
        if header.read_text() != printed(device):
            sys.exit(f"{header.name} is out of date: run `scripts/c_library.py record`")
    (folder / "manual").mkdir()
    check_page(MANUAL, folder / "manual", ["cc"])
    # In one folder with the other builds, each would make the next compile its macros again.
    apart = f"-DDPM_CARGO_TARGET_DIR={CARGO_FOLDER / 'sanitized'}"
    tests = build("host", ROOT / "dpm-c/tests", apart)
    subprocess.run(["ctest", "--output-on-failure", "--timeout", "60"], cwd=tests, check=True)
    check_exports(tests)
    check_presets(folder, tests / "dpm-c/libdpm_c.a")
    check_choice_of_target(folder / "cores")
    bench = Bench(folder / "bursty", TRAFFIC)
    images = {core: check_core(bench, core) for core in [*CORES, M33]}
    hold_rows(manual_figures(bench, images[M4F]))


def record(folder: Path) -> None:
    for device, header in PRINTED.items():
        header.write_text(printed(device))
    write_rows(manual_figures(Bench(folder, TRAFFIC), build_images(M4F)))


def measure(folder: Path) -> None:
    bench, timers = Bench(folder / "bursty", TRAFFIC), Bench(folder / "timers", TIMERS)
    print("core,row,flash_bytes,ram_bytes,instructions_per_request")
    for core in CORES:
        images = build_images(core)
        for row in ROWS:
            on = timers if row == "shadow-q-forecast" else bench
            print(core.name, row, *cost(on, core, images, row), sep=",", flush=True)


def main(description: str | None, actions: dict[Callable[[Path], None], str]) -> None:
    """Runs the action that the command line names, with an empty folder."""
    parser = argparse.ArgumentParser(description=description)
    commands = parser.add_subparsers(required=True)
    for action, text in actions.items():
        commands.add_parser(action.__name__, help=text).set_defaults(action=action)
    try:
        with tempfile.TemporaryDirectory() as folder:
            parser.parse_args().action(Path(folder))
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(
        __doc__,
        {
            check: "run the tests, and compare decisions with the simulator's",
            measure: "print the costs as CSV",
            record: "print the examples' devices again, and write the costs into the manual",
        },
    )
