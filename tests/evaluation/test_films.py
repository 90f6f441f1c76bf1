import itertools
import sys
import weakref
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence
from scenes import SMALL_MEADOW

import ecogym
from ecogym.envs.registry import MULTI_AGENT, env_ids
from ecogym.rendering import ground
from ecogym.rendering.animation import save_film
from ecogym.suite import SUITE

FORMATS = pytest.mark.parametrize("name", ["film.gif", "film.mp4"])


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def watched(path):
    """The frames of a film, and how many seconds it lasts."""
    if str(path).endswith(".gif"):
        with Image.open(path) as gif:
            frames = ImageSequence.all_frames(gif, lambda it: it.convert("RGB"))
        return list(map(np.asarray, frames)), sum(it.info["duration"] for it in frames) / 1000
    with av.open(Path(path).open("rb")) as film:
        frames = [it.to_ndarray(format="rgb24") for it in film.decode(video=0)]
        return frames, film.duration / av.time_base


def error(frame, original):
    height, width, _ = original.shape
    return np.abs(frame[:height, :width].astype(int) - original).mean()


def squares(count, height=33, width=47):
    """A square that crosses a plain ground, and takes on a new colour in each frame."""
    for number in range(count):
        frame = np.full((height, width, 3), (90, 160, 80), np.uint8)
        frame[8:16, number % 30 :][:, :8] = (number * 8 % 256, 30, 250 - number % 200)
        yield frame


@FORMATS
def test_a_film_has_its_frames_and_lasts_as_long_as_they_do(name):
    save_film(name, squares(30), fps=15)
    frames, seconds = watched(name)
    assert seconds == pytest.approx(2)
    errors = [error(*pair) for pair in zip(frames, squares(30), strict=True)]
    assert max(errors) <= (0 if name.endswith("gif") else 4)


def test_an_mp4_is_of_the_kind_that_browsers_play():
    save_film("http:/50% of it.mp4", squares(3), fps=10)
    content = Path("http:/50% of it.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    with av.open(Path("http:/50% of it.mp4").open("rb")) as film:
        [video] = [it.codec_context for it in film.streams]
        assert (video.name, video.pix_fmt, video.width, video.height) == ("h264", "yuv420p", 48, 34)
        unspecified = 2  # with which Chromium shows the grass darker than it is
        assert unspecified not in (video.colorspace, video.color_primaries, video.color_trc)


def test_a_gif_of_a_world_that_stands_still_for_long_keeps_its_length():
    save_film("still.gif", itertools.repeat(next(squares(1)), 1500), fps=1)
    frames, seconds = watched("still.gif")
    assert (len(frames), seconds, error(frames[-1], next(squares(1)))) == (3, 1500, 0)


@FORMATS
def test_frames_are_let_go_as_they_are_written(name):
    held = weakref.WeakValueDictionary()

    def frames():
        for number, frame in enumerate(squares(100)):
            held[number] = frame
            assert len(held) <= 5
            yield frame

    save_film(name, frames(), fps=10)
    assert len(watched(name)[0]) == 100


@FORMATS
@pytest.mark.parametrize("mishap", [KeyboardInterrupt, ecogym.PolicyError])
def test_a_film_that_fails_leaves_the_earlier_one_and_nothing_else(name, mishap):
    def frames():
        yield from squares(60)
        raise mishap

    Path(name).write_text("earlier")
    with pytest.raises(mishap):
        save_film(name, frames(), fps=10)
    assert {it.name: it.read_text() for it in Path().iterdir()} == {name: "earlier"}


@FORMATS
def test_an_ecosystems_film_shows_the_simulation_of_its_seed(name):
    options = {
        "seed": 3,
        "duration": 3.5,
        "every": 3,
        "size": 201,
        "deciders": {"rabbit": "random"},
    }
    ecogym.film("wolf-rich", name, SMALL_MEADOW, **options)
    world = ecogym.Simulation(SMALL_MEADOW, 3, {"wolf": "wolf-rich", "rabbit": "random"})
    pictures = [world.render(201)]
    for ticks in (3, 3, 1):
        world.run(ticks * SMALL_MEADOW.tick)
        pictures.append(world.render(201))
    frames, _ = watched(name)
    errors = np.array([[error(frame, it) for it in pictures] for frame in frames])
    assert errors.argmin(axis=1).tolist() == [0, 1, 2, 3]
    assert errors.diagonal().max() < 6


def test_an_arenas_film_shows_the_episodes_of_an_evaluation():
    options = {"arena": {"energy": 0.02, "hydration": 0.02}}
    report = ecogym.evaluate("random", on="RabbitPriority-v0", seeds=2, options=options)
    steps = report.comparisons[0].samples("random", "episode_length").sum() / 0.5
    place = {"on": "RabbitPriority-v0", "options": options, "seed": report.seeds[0]}
    ecogym.film("random", "film.mp4", **place, episodes=2, size=64)
    assert len(watched("film.mp4")[0]) == steps + 2 * 5  # each ending stays for half a second


def test_a_long_life_in_an_arena_is_cut_short_and_its_land_is_drawn_once():
    before = ground._draw.cache_info().misses
    ecogym.film("rabbit-priority", "film.mp4", size=64, every=20)
    assert len(watched("film.mp4")[0]) == 240 / 20 + 5
    assert ground._draw.cache_info().misses == before + 1


@pytest.mark.slow
@pytest.mark.parametrize("env_id", env_ids())
def test_every_id_can_be_filmed(env_id):
    if env_id.startswith("Creature"):
        pytest.importorskip("pybullet")
    brief = {"options": {"max_episode_steps": 3}}
    if env_id in MULTI_AGENT:
        brief = {
            "options": {} if "Creatures" in env_id else {"scenario": SMALL_MEADOW},
            "duration": 1.5,
        }
    elif env_id in SUITE:
        brief = {"duration": 4}
    frames, _ = watched(ecogym.film("random", "film.gif", env_id, size=128, **brief))
    assert frames[0].shape[1] == 128
    assert frames[0].std() > 10
    assert error(frames[0], frames[-1]) > 0


@pytest.mark.parametrize(
    ("policy", "brief", "place"),
    [
        ("ant", "--set steps=2", "--on AntForage-v0"),
        ("rabbit-priority", "--set max_episode_steps=1", "--on RabbitPriority-v0 --set arena=wild"),
        ("wolf-rich", "--duration 0.5", "--on meadow --species wolf"),
    ],
)
def test_the_command_films_a_policy_where_it_was_trained(ecogym_says, policy, brief, place):
    line = f"film {policy} {brief} --size 96"
    assert ecogym_says(f"{line} --out films/home.gif") == "films/home.gif\n"
    ecogym_says(f"{line} {place} --out named.gif")
    assert Path("films/home.gif").read_bytes() == Path("named.gif").read_bytes()


def test_a_gif_needs_no_extra_and_an_mp4_names_its_own(ecogym_says, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    line = "film ant --set steps=1 --size 64 --out ant"
    assert 'pip install ".[video]"' in ecogym_says(f"{line}.mp4", status=2)
    ecogym_says(f"{line}.gif")
    assert [it.name for it in Path().iterdir()] == ["ant.gif"]
