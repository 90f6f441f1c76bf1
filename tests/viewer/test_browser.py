"""The viewer as a user meets it, in headless Chromium."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect
from recording.woods import WOODS
from viewer.browsers import chromium
from viser.transforms import SO3

import ecogym
from ecogym.recording import Recording
from ecogym.viewer.opening import open_show
from ecogym.viewer.server import Viewer

pytestmark = pytest.mark.browser

PATIENCE = 70  # s
expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


class Visit:
    def __init__(self, viewer, page):
        self.viewer, self.page = viewer, page
        self.status = page.locator(".eco-status")

    def ask(self, question):
        """Have the viewer's own loop work something out, between two steps."""
        answer = Future()
        self.viewer.actions.put(lambda: answer.set_result(question(self.viewer.screen)))
        return answer.result(PATIENCE)

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()

    def field(self, label):
        """A text field. viser does not tie it to its label, so it is found by its row."""
        text = self.page.get_by_text(label, exact=True).and_(self.page.locator("label"))
        return text.locator("xpath=ancestor::div[.//input][1]").get_by_role("textbox")

    def choose(self, label, option):
        self.page.get_by_label(label, exact=True).first.click()
        self.press(option, "option")

    def click_on(self, point):
        """On a point of the world, wherever the camera shows it."""
        box = self.page.locator("canvas[data-engine]").bounding_box()
        (client,) = self.viewer.server.get_clients().values()
        camera = client.camera
        right, down, ahead = SO3(camera.wxyz).inverse() @ (point - camera.position)
        scale = box["height"] / 2 / np.tan(camera.fov / 2) / ahead
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.click(middle[0] + scale * right, middle[1] + scale * down)

    def await_green(self):
        """Until a good part of the scene is the green of land."""
        self.page.wait_for_function(GREEN, polling=500)


GREEN = """() => {
    const pen = new OffscreenCanvas(20, 20).getContext("2d");
    pen.drawImage(document.querySelector("canvas[data-engine]"), 0, 0, 20, 20);
    const rgba = pen.getImageData(0, 0, 20, 20).data;
    return rgba.filter((red, at) => at % 4 == 0 && rgba[at + 1] > Math.max(red, rgba[at + 2]) + 15)
        .length > 60;
}"""


@contextmanager
def visiting(browser, show, playing=False):
    """Fails if the page asks for anything but its own server, or has an error."""
    addresses, errors = [], []
    with (
        Viewer(show, port=0, playing=playing, detail="low") as viewer,
        ThreadPoolExecutor(1) as thread,
        browser.new_context(viewport={"width": 960, "height": 600}) as context,
    ):
        host = viewer.url.removeprefix("http://")
        own = tuple(f"{scheme}://{host}/" for scheme in ("http", "ws", "blob:http"))
        context.set_default_timeout(1000 * PATIENCE)
        context.route(lambda url: not url.startswith(own), lambda route: route.abort())
        context.on("request", lambda request: addresses.append(request.url))
        page = context.new_page()
        page.on("websocket", lambda socket: addresses.append(socket.url))
        page.on("pageerror", lambda error: errors.append(error))
        loop = thread.submit(viewer.run)
        try:
            page.goto(f"{viewer.url}/?fixedDpr=0.2")
            page.locator(".mantine-Notification-closeButton").click()  # about software rendering
            yield Visit(viewer, page)
        finally:
            viewer.stop()
            loop.result(PATIENCE)
    assert any(address.startswith("ws://") for address in addresses)
    assert [it for it in addresses if not it.startswith((*own, "data:"))] == []
    assert errors == []


def test_pause_step_select_and_swap_a_decider(browser, tiny, odd_name):
    sim = ecogym.Simulation(tiny, seed=2)
    with visiting(browser, open_show(sim), playing=True) as visit:
        page, status = visit.page, visit.status
        expect(status).to_contain_text("playing")
        expect(status).not_to_contain_text("0:00:00.0")
        visit.press("Pause")
        expect(status).to_contain_text("paused")
        paused_at = sim.time
        visit.await_green()
        visit.press("Step")
        expect(status).to_contain_text(f"{(paused_at + 0.5) % 60:04.1f}, paused")
        assert sim.time == paused_at + 0.5
        expect(page.locator(".tabler-icon-share")).to_have_count(0)

        visit.press("Change", "tab")
        visit.choose("Species", odd_name)
        visit.press("Add")
        expect(page.locator(".eco-changes")).to_contain_text(f"added 10 × {odd_name}")
        count = sim.populations()[odd_name]
        expect(status).to_contain_text(f"{odd_name} {count}")

        targets = visit.ask(lambda screen: screen.stage._herds.targets)
        own = np.flatnonzero(sim.animals()["species"] == odd_name)
        gaps = np.linalg.norm(targets.centres[own, None] - targets.centres, axis=2)
        from_middle = np.linalg.norm(targets.centres[own, :2] - tiny.terrain.width / 2, axis=1)
        row = own[np.argmax(np.sort(gaps)[:, 1].clip(max=6) - from_middle / 20)]
        visit.click_on(targets.centres[row])
        selected = page.locator(".eco-selected")
        expect(selected).to_contain_text(f"{odd_name} {targets.ids[row]}")
        expect(selected).to_contain_text("under fsm")
        expect(page.locator(".eco-card")).to_contain_text("can_flee")

        visit.choose("Decider", "rabbit-rich")
        visit.press("Swap the decider")
        expect(selected).to_contain_text("under rabbit-rich")
        expect(page.locator(".eco-card")).to_contain_text("throttle")
        animals = sim.animals()
        assert set(animals["decider"][animals["species"] == odd_name]) == {"rabbit-rich"}
        assert set(animals["decider"][animals["species"] != odd_name]) == {"fsm"}

        visit.press("Control")
        expect(selected).to_contain_text("under you")
        visit.press("Plots", "tab")
        expect(page.locator(".u-legend").first).to_contain_text(odd_name)
        assert page.locator("#root b").count() == 0


def test_scrub_a_recording_then_set_up_and_save_a_world(browser, recorded, odd_name, tmp_path):
    recording = Recording(recorded)
    with visiting(browser, open_show(recorded)) as visit:
        page, status = visit.page, visit.status
        expect(status).to_contain_text("0:00:00.0, paused")
        for key, index in (("End", 4), ("ArrowLeft", 3)):
            page.get_by_role("slider").press(key)
            expect(status).to_contain_text(f"0:0{index}:00.0, paused")
            snapshot = recording.snapshot(index)
            expect(status).to_contain_text(f"rabbit {snapshot.populations()['rabbit']}")
            drawn = visit.ask(lambda screen: screen.stage._herds.targets)
            assert drawn.centres[:, 0] == pytest.approx(snapshot.animals()["x"])

        visit.press("Set up", "tab")
        visit.field("water_level").fill("3")
        visit.press("Build this world")
        expect(page.get_by_role("alert")).to_contain_text("water_level")
        visit.field("water_level").fill("0.2")
        visit.field("Seed").clear()
        visit.press("Build this world")
        expect(page.get_by_role("alert").last).to_contain_text(
            "'Seed' needs a number, and is empty"
        )
        visit.field("Seed").fill(str(recording.seed))
        visit.field(odd_name).fill("9")
        with page.expect_download() as download:
            visit.press("Save as a scenario file")
        download.value.save_as(tmp_path / "mine.toml")
        wanted = recording.scenario.changed(
            terrain={"water_level": 0.2}, species={odd_name: {"count": 9}}
        )
        assert ecogym.Scenario.load(tmp_path / "mine.toml") == wanted
        visit.press("Build this world")
        expect(status).to_contain_text(f"{odd_name} 9")
        built = visit.ask(lambda screen: screen.session.show.simulation)
        assert built.digest() == ecogym.Simulation(wanted, recording.seed).digest()
        visit.await_green()
        assert page.locator("#root b").count() == 0


def test_a_wood_shows_its_soil_and_its_plants_genes(browser):
    sim = ecogym.Simulation(WOODS)
    with visiting(browser, open_show(sim)) as visit:
        visit.await_green()
        visit.press("Look", "tab")
        visit.choose("Find a", "bush")
        visit.press("Select the next")
        plants = sim.plants()
        first = plants["id"][plants["kind"] == "bush"].min()
        expect(visit.page.locator(".eco-selected")).to_contain_text(f"bush {first}")
        expect(visit.page.locator(".eco-card")).to_contain_text("fruit_size")
        visit.choose("Overlay", "soil")
        expect(visit.page.locator(".eco-overlay")).to_contain_text("of the richest")
        expect(visit.page.get_by_label("Plants", exact=True)).not_to_be_checked()
        shown = visit.ask(lambda screen: screen.stage.overlay.values)
        assert shown.mean() == pytest.approx(sim.maps()["soil"].mean(), abs=0.01)


def test_a_policy_in_its_arena(browser):
    with visiting(browser, open_show("fsm")) as visit:
        expect(visit.page.locator(".eco-card")).to_contain_text("chosen")
        visit.press("Step")
        expect(visit.status).to_contain_text("0:00:00.5")
        total = visit.ask(lambda screen: screen.session.show.terms.total())
        expect(visit.page.locator(".eco-rewards")).to_contain_text(f"in all{total:+.3f}")


def test_an_evolved_creature(browser):
    show = open_show("runner", options={"seconds": 2})
    with visiting(browser, show) as visit:
        visit.page.get_by_role("slider").press("End")
        distance = show.performance.life.distance[-1]
        expect(visit.page.locator(".eco-creature")).to_contain_text(f"distance{distance:.2f} m")
        assert distance > 1


def test_a_creature_on_hills(browser):
    show = open_show("CreatureForage-v0", options={"seconds": 0.5, "engine": "mujoco"})
    with visiting(browser, show) as visit:
        visit.await_green()
        assert visit.ask(lambda screen: screen.stage._land) is show.performance.life.conditions.land


MEAN_COLOUR = """() => {
    const pen = new OffscreenCanvas(20, 20).getContext("2d");
    pen.drawImage(document.querySelector("canvas[data-engine]"), 0, 0, 20, 20);
    const rgba = pen.getImageData(0, 0, 20, 20).data;
    return [0, 1, 2].map(own => rgba.reduce((sum, it, at) => sum + it * (at % 4 == own), 0) / 400);
}"""


def test_night_darkens_the_page_and_a_grid_is_a_picture(browser, tiny):
    sim = ecogym.Simulation(tiny.changed(climate={"day_length": 1, "drought_chance": 0}), seed=2)
    with visiting(browser, open_show(sim)) as visit:
        visit.await_green()
        by_day = sum(visit.page.evaluate(MEAN_COLOUR))
        visit.press("Step")
        expect(visit.status).to_contain_text("spring night")
        is_dark = f"() => ({MEAN_COLOUR})().reduce((a, b) => a + b) < {0.6 * by_day}"
        visit.page.wait_for_function(is_dark, polling=500)
        visit.ask(lambda screen: screen.session.select_next("rabbit"))
        visit.page.get_by_label("Grid", exact=True).click()
        expect(visit.page.locator(".eco-senses svg image")).to_be_visible()
