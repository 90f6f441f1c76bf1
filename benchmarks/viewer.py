"""How soon the viewer's controls answer while a meadow plays, in headless Chromium.

python benchmarks/viewer.py [--animals N...] [--detail low] [--repeats N]    # about three minutes
"""

import argparse
import shutil
import time
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

import ecogym
from ecogym.viewer.player import SPEEDS
from ecogym.viewer.server import Viewer
from ecogym.viewer.shows import Live

PATIENCE = 120  # s
PLAYING_TIME = 2.0  # s before each measurement
FLAGS = [
    *("--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic", "--disable-sync"),
    *("--no-first-run", "--disable-background-networking", "--disable-component-update"),
]
# Timed within the page, from the click until the panel says that it has had its effect.
PRESS = """(button, state) => new Promise(resolve => {
    const started = performance.now();
    const watcher = new MutationObserver(() => {
        if (!document.querySelector(".eco-status").textContent.includes(state)) return;
        watcher.disconnect();
        resolve((performance.now() - started) / 1000);
    });
    watcher.observe(document.body, {subtree: true, childList: true, characterData: true});
    button.click();
})"""


def meadow_with(animals: int) -> ecogym.Scenario:
    meadow = ecogym.Scenario.load("meadow")
    return meadow.scaled(area=animals / sum(it.count for it in meadow.species.values()))


def press(page: Page, label: str, state: str) -> float:
    return float(page.get_by_role("button", name=label, exact=True).evaluate(PRESS, state))


def turn_of_the_loop(viewer: Viewer) -> float:
    """The seconds for which a user's action waits in the server."""
    started, done = time.perf_counter(), Future[float]()
    viewer.actions.put(lambda: done.set_result(time.perf_counter() - started))
    return done.result(PATIENCE)


def measure(browser: Browser, animals: int, speed: str, detail: str, repeats: int) -> list[str]:
    simulation, waits, pauses, counts = ecogym.Simulation(meadow_with(animals)), [], [], []
    simulation.step()  # compiles
    with (
        Viewer(Live(simulation, "meadow"), port=0, playing=False, detail=detail) as viewer,
        ThreadPoolExecutor(1) as thread,
        browser.new_page(viewport={"width": 960, "height": 600}) as page,
    ):
        viewer.screen.player.speed = SPEEDS[speed]
        loop = thread.submit(viewer.run)
        try:
            page.set_default_timeout(1000 * PATIENCE)
            page.goto(viewer.url)
            for _ in range(repeats + 1):  # the first includes the loading of the scene
                before = simulation.time
                press(page, "Play", "playing")
                page.wait_for_timeout(1000 * PLAYING_TIME)
                waits.append(turn_of_the_loop(viewer))
                pauses.append(press(page, "Pause", "paused"))
                assert simulation.time > before, "the world must have gone on"
                counts.append(len(simulation.animals()["id"]))
        finally:
            viewer.stop()
            loop.result(PATIENCE)
    plain = ecogym.Simulation(simulation.scenario)
    plain.run(simulation.time)
    assert plain.digest() == simulation.digest(), "watching must change nothing"
    times = (f"{np.median(it[1:]):.2f} s ({max(it[1:]):.2f} s)" for it in (waits, pauses))
    return [f"{min(counts):,} to {max(counts):,}", speed, *times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--animals", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--detail", default="low", help="Chromium draws in software here")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if (path := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        parser.error("chromium is not on PATH. On Debian: apt-get install chromium")
    print("| Animals | Speed | Wait in the server: median (worst) | From Pause to its effect |")
    print("| --- " * 4 + "|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        for animals in options.animals:
            for speed in ("1×", "flat out"):
                cells = measure(browser, animals, speed, options.detail, options.repeats)
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
