#!/usr/bin/env python3
"""Opens the report of `dpm compare` in Chromium, and checks what a reader would see."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Locator, Page, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
AWKWARD_DEVICE = ROOT / "dpm-sim/tests/data/awkward.toml"
AWKWARD_LOG = "<img src=x onerror=alert(2)> \"&amp;'.csv"

# The text of each label that its plot cuts off, or that runs into another.
UNREADABLE_LABELS = """() => [...document.querySelectorAll('svg')].flatMap(svg => {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll('text')].filter(label => label.textContent.trim());
    const boxes = labels.map(label => label.getBoundingClientRect());
    const overlap = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom - 2 && b.top < a.bottom - 2;
    return labels.filter((_, index) => {
        const box = boxes[index];
        return box.left < frame.left || box.right > frame.right || box.top < frame.top
            || box.bottom > frame.bottom || boxes.some(other => other != box && overlap(box, other));
    }).map(label => label.textContent.trim());
})"""

# The legend takes the right-hand 200 of a plot's 940 units.
LEGEND_COLOURS = """svg => [...svg.querySelectorAll('rect, circle, polygon, polyline')]
    .filter(key => key.getBBox().x >= 740)
    .map(key => ['fill', 'stroke'].map(paint => key.getAttribute(paint)).find(paint => paint != 'none'))"""

# The lowest point of the curves, between the labels of 0% and 100%.
LOWEST_CHARGE = """svg => {
    const middle = text => {
        const labels = [...svg.querySelectorAll('text')];
        const box = labels.find(label => label.textContent.trim() == text).getBoundingClientRect();
        return (box.top + box.bottom) / 2;
    };
    const curves = [...svg.querySelectorAll('polyline')].filter(line => line.points.length > 100);
    const bottom = Math.max(...curves.map(curve => curve.getBoundingClientRect().bottom));
    return (middle('0%') - bottom) / (middle('0%') - middle('100%'));
}"""
AWKWARD_PART = "<script>alert(3)</script> and a long name"
AWKWARD_BOARD = f"""
name = "<img src=x>"
battery = {{ capacity = "9 Wh" }}
parts."{AWKWARD_PART}" = {{ device = "nrf9160", on = "WWWWWWWWWW" }}
parts.WWWWWWWWWW.device = "sx1262"
"""


def require(condition: object, fault: str) -> None:
    if not condition:
        sys.exit(f"report: {fault}")


def check_layout(page: Page, count: int) -> None:
    plots = page.locator("svg").all()
    require(len(plots) == count, f"{len(plots)} plots")
    for plot in plots:
        box = plot.bounding_box()
        require(box and box["height"] > 150, "a plot has collapsed")
        require(plot.locator("rect, polyline").count() > 15, "a plot is empty")
    unreadable = page.evaluate(UNREADABLE_LABELS)
    require(not unreadable, f"unreadable labels: {unreadable}")
    page.set_viewport_size({"width": 380, "height": 800})
    width = page.evaluate("document.documentElement.scrollWidth")
    require(width <= 380, "the page scrolls sideways on a phone")


def legend_colours(plot: Locator) -> list[str]:
    """The colour of each key in a plot's legend."""
    colours: list[str] = plot.evaluate(LEGEND_COLOURS)
    return colours


def check_device(page: Page, result: dict[str, Any]) -> None:
    policies = [
        "tuned fixed-rule" if row["tuned_on_this_log"] else row["policy"]
        for row in result["policies"]
    ]
    rows = page.locator(".ranking td:first-child").all_text_contents()
    require(rows[:-1] == policies, f"the table has {rows}")
    legend = page.locator("svg").first.locator("text").all_text_contents()
    require(set(policies) <= {label.strip() for label in legend}, "a policy is not plotted")
    colours = legend_colours(page.locator("svg").first)
    require(len(set(colours)) >= len(policies), f"policies share colours: {colours}")
    check_layout(page, 5)


def check_charge(plot: Locator, result: dict[str, Any]) -> None:
    drawn = plot.evaluate(LOWEST_CHARGE)
    require(abs(drawn - result["lowest_charge"]) < 0.02, f"the plot's lowest charge is {drawn}")


def check_board(page: Page, result: dict[str, Any]) -> None:
    plots = page.locator("svg").all()
    has_harvest = "lowest_charge" in result
    if has_harvest:
        check_charge(plots.pop(0), result)
    else:
        require(page.get_by_text("It leaves out").is_visible(), "the battery life has no caveat")
    for plot in plots:
        labels = [label.strip().rstrip("…") for label in plot.locator("text").all_text_contents()]
        for part in result["parts"]:
            require(part in labels or part[:13] in labels, f"{part} has no lane")
        colours = legend_colours(plot)
        require(len(set(colours)) == len(colours) == 5, f"the legend has {colours}")
    cells = page.locator("td:first-child").all_text_contents()
    require(result["changes"][0]["change"] in cells, "the first change is not shown")
    check_layout(page, 2 + has_harvest)


def check(browser: Browser, dpm: str, report: Path, arguments: list[str]) -> None:
    command = [dpm, "compare", *arguments, "--json", "--report", str(report)]
    result = json.loads(subprocess.check_output(command))

    # The page's own policy would hide a failure to escape.
    page = browser.new_page(bypass_csp=True)
    events: list[str] = []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(report.as_uri())
    require(events == [report.as_uri()], f"it loaded or logged {events}")
    require(page.locator("script, img").count() == 0, "a name became markup")

    title = f"{result.get('board') or result['device']} with {result['trace']}"
    require(page.title() == page.locator("h1").text_content() == title, "wrong title")
    require(page.locator("pre").text_content() == result["rust"], "wrong Rust")
    (check_board if "board" in result else check_device)(page, result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dpm", help="the dpm executable")
    dpm = parser.parse_args().dpm
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "there is no chromium on the PATH")

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        log = str(Path(folder) / AWKWARD_LOG)
        subprocess.check_call([dpm, "generate", "bursty", "--requests", "2000", "-o", log])
        board, parts = Path(folder) / "board.toml", Path(folder) / "parts.csv"
        board.write_text(AWKWARD_BOARD)
        rows = [f"{row * row},{AWKWARD_PART}\n" for row in range(200)]
        parts.write_text("time_s,part\n" + "".join(rows))
        browser = playwright.chromium.launch(executable_path=chromium)
        for arguments in [
            ["--device", "camera", "--hold", "160"],
            [
                log,
                "--device",
                str(AWKWARD_DEVICE),
                "--mean-latency",
                "2",
                "--battery",
                "1Ah",
            ],
            [log, "--device", "nrf24l01", "--blocking"],
            ["--board", "tracker", "--battery-life", "3years"],
            ["--board", "solar"],
            [str(parts), "--board", str(board)],
        ]:
            check(browser, dpm, Path(folder) / "report.html", arguments)
    print("The reports are sound.")


if __name__ == "__main__":
    main()
