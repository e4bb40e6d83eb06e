#!/usr/bin/env python3
"""Follows docs/tutorial.md in an empty folder, on the packaged crates.

Each `sh` block is run, and each block with a `file=` is saved. Every line of a `text` block must
then have been printed by the commands before it.
"""

import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from emulator import ROOT, dpm, output

FIRMWARE_CRATES = ["dpm-traits", "dpm-ann", "dpm-policies", "dpm-runtime", "dpm-rl"]

# Stands for the registry, and for `rustup target add`.
PRELUDE = """
set -euo pipefail
dpm() {{ {dpm} "$@"; }}
cargo() {{
    if [[ $* == "add --quiet dpm-rl dpm-policies "* ]]; then
        command cargo add --quiet --path {packages}/dpm-rl
        command cargo add --quiet --path {packages}/dpm-policies
        command cargo add --quiet "${{@:5}}"
    elif [[ $1 == run ]]; then
        timeout 300 {cross_cargo} thumbv6m-none-eabi "$@"
    else
        command cargo "$@"
    fi
}}
"""


def unpack_packages(work: Path) -> Path:
    """Unpacks the crates, and has every project under `work` take them from there."""
    flags = ["--quiet", "--no-verify", "--allow-dirty", f"--target-dir={work}"]
    output(["cargo", "package", "--workspace", *flags], ROOT)
    packages, patches = work / "packages", ["[patch.crates-io]"]
    for crate in FIRMWARE_CRATES:
        (archive,) = (work / "package").glob(f"{crate}-[0-9]*.crate")
        with tarfile.open(archive) as tar:
            tar.extractall(packages, filter="data")
        (packages / archive.stem).rename(packages / crate)
        patches.append(f'{crate}.path = "packages/{crate}"')
    (work / ".cargo").mkdir()
    (work / ".cargo/config.toml").write_text("\n".join(patches))
    return packages


def main() -> None:
    page = (ROOT / "docs/tutorial.md").read_text()
    steps, expected = [], []
    for kind, file, body in re.findall(
        r"^```(\w+)(?: file=(\S+))?\n(.*?)^```$", page, re.MULTILINE | re.DOTALL
    ):
        if file:
            steps.append(f"mkdir -p $(dirname {file}); printf %s {shlex.quote(body)} >{file}")
        elif kind == "sh":
            steps.append(body)
        else:
            expected += body.splitlines()

    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        paths = {
            "dpm": dpm(),
            "packages": unpack_packages(work),
            "cross_cargo": ROOT / "scripts/cross-cargo",
        }
        prelude = PRELUDE.format(**{key: shlex.quote(str(path)) for key, path in paths.items()})
        (work / "empty").mkdir()
        printed = output(["bash", "-c", "\n".join([prelude, *steps])], work / "empty")

    if missing := [line for line in expected if line not in printed.splitlines()]:
        sys.exit("\n".join([printed, "The tutorial shows lines that were not printed:", *missing]))
    print(f"the tutorial's {len(steps)} steps print its {len(expected)} lines")


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(str(error)[-300:])
