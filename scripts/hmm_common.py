"""What the scripts about dpm-hmm share. They use the release build of `dpm`."""

import json
import re
import resource
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parent.parent
DPM = ROOT / "target/release/dpm"
Json = dict[str, Any]


def timed(command: Sequence[object]) -> tuple[Json, float]:
    """The JSON that a program prints, and the CPU seconds of its whole process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output([str(word) for word in command])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return json.loads(output), seconds


def dpm(*arguments: object) -> Json:
    return timed([DPM, *arguments, "--json"])[0]


def require_ratio(ratio: float, least: float, rival: str) -> None:
    """Exits with 1 unless we are `least` times as fast as the rival."""
    if not ratio >= least:
        raise SystemExit(f"only {ratio:,.0f} times as fast as {rival}, under {least:,.0f}")


def save_plot(figure: Figure, path: Path) -> None:
    """Writes a small SVG that is the same on every run, and keeps its text as text."""
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "dpm"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
    coordinates_rounded = re.sub(r"(\d\.\d\d)\d{3,}", r"\1", path.read_text())
    path.write_text(re.sub(r"\s*\n\s*", " ", coordinates_rounded) + "\n")
