"""Land from a user's picture or array."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from scenes import SMALL_MEADOW

import ecogym
from ecogym import EcogymError, Scenario, Simulation
from ecogym.recording import Recorder, Recording

# 40 rows and 70 columns, rising to the east and, less, to the north.
LEVELS = (np.arange(70) * 3 + np.arange(40)[::-1, None]).astype(np.uint8)
BASE = SMALL_MEADOW.changed(terrain={"width": 140, "depth": 80, "tree_density": 0})


def land_of(heightmap, **terrain):
    return Simulation(BASE.changed(terrain={"heightmap": heightmap, **terrain})).maps()


def palette(path):
    image = Image.fromarray(255 - LEVELS, "P")
    image.putpalette(np.arange(256)[::-1].repeat(3).tolist())
    image.save(path, transparency=bytes([255] * 255 + [0]))


def turned(path):
    exif = Image.Exif()
    exif[0x0112] = 6  # a camera's note to turn it clockwise
    Image.fromarray(np.rot90(LEVELS)).save(path, exif=exif)


WRITERS = {
    "grey.png": lambda path: Image.fromarray(LEVELS).save(path),
    "deep.png": lambda path: Image.fromarray(LEVELS.astype(np.uint16) * 200 + 7).save(path),
    "deep.TIF": lambda path: Image.fromarray(LEVELS.astype(">u2") * 200).save(path),
    "colour.bmp": lambda path: Image.fromarray(LEVELS).convert("RGB").save(path),
    "with alpha ø.png": lambda path: Image.fromarray(LEVELS).convert("RGBA").save(path),
    "palette.png": palette,
    "turned.png": turned,
    "metres.tiff": lambda path: Image.fromarray(LEVELS * np.float32(3.5) - 100).save(path),
    "array.npy": lambda path: np.save(path, np.asfortranarray(LEVELS / 255)),
}


def test_the_top_is_north_and_the_heights_span_the_multiplier():
    land, terrain = land_of(LEVELS), BASE.terrain
    expected = LEVELS[::-1] / LEVELS.max()
    assert land["height"] == pytest.approx(expected * terrain.height_multiplier, abs=1e-5)
    assert ((land["ground"] == "water") == (expected < terrain.water_level)).all()
    assert land_of(LEVELS.tolist(), width=60, depth=200)["height"].shape == (100, 30)
    assert set(land_of([[5]])["ground"].ravel()) == {"land"}


@pytest.mark.parametrize("name", WRITERS)
def test_every_kind_of_file_gives_the_same_land(name, tmp_path):
    WRITERS[name](tmp_path / name)
    assert land_of(tmp_path / name)["height"] == pytest.approx(land_of(LEVELS)["height"], abs=1e-5)


def test_a_path_in_a_file_is_relative_to_that_file(tmp_path):
    (tmp_path / "maps").mkdir()
    WRITERS["grey.png"](tmp_path / "maps" / "island.png")
    (tmp_path / "maps" / "base.toml").write_text(
        'extends = "meadow"\n[Terrain]\nHeightmap = "island.png"'
    )
    (tmp_path / "mine.toml").write_text('extends = "maps/base.toml"\nterrain.width = 300')
    scenario = Scenario.load(tmp_path / "mine.toml")
    assert (
        scenario.terrain.heightmap == BASE.changed(terrain={"heightmap": LEVELS}).terrain.heightmap
    )
    assert scenario.changed(terrain={"heightmap": False, "width": 600}) == Scenario.load("meadow")


def test_saves_recordings_and_specs_do_not_need_the_file(tmp_path):
    WRITERS["grey.png"](picture := tmp_path / "island.png")
    scenario = BASE.changed(terrain={"heightmap": picture})
    picture.unlink()
    with Recorder(Simulation(scenario), tmp_path / "run") as sim:
        sim.run(10)
    sim.save(tmp_path / "world.safetensors")
    loaded, recording = Simulation.load(tmp_path / "world.safetensors"), Recording(tmp_path / "run")
    recording.verify()
    assert loaded.scenario == recording.scenario == scenario
    assert loaded.digest() == recording.snapshot(-1).digest() == sim.digest()
    assert Scenario.parse(scenario.model_dump(mode="json"), "JSON") == scenario
    assert ecogym.make("RabbitPriority-v0", scenario=scenario).reset(seed=0)[0].shape == (6,)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_text("not an array"), "Cannot read"),
        (lambda path: path.write_bytes(b""), "Cannot read"),
        (lambda path: np.save(path, np.array([{}])), "Cannot read"),
        (lambda path: np.save(path, np.zeros(5)), r"not the shape \(5,\)"),
        (lambda path: np.save(path, [["a"]]), "table of numbers"),
        (lambda path: np.save(path, [[1, np.nan, -3.4e38]]), "2 of its heights are NaN, mask"),
    ],
)
def test_a_wrong_file_is_named(write, message, tmp_path):
    write(tmp_path / "land.npy")
    with pytest.raises(EcogymError, match=f"terrain.heightmap: .*{message}"):
        land_of(tmp_path / "land.npy")


def test_a_picture_that_was_cut_short_is_named(tmp_path):
    WRITERS["grey.png"](path := tmp_path / "land.png")
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(EcogymError, match=r"Cannot read .*land\.png"):
        land_of(path)


def test_an_open_palette_image_gives_its_colours_and_not_their_numbers(tmp_path):
    palette(tmp_path / "palette.png")
    with Image.open(tmp_path / "palette.png") as image:
        assert land_of(image)["height"].tolist() == land_of(LEVELS)["height"].tolist()


def test_masked_heights_are_refused():
    with pytest.raises(EcogymError, match="1 of its heights are NaN, masked"):
        land_of(np.ma.masked_less([[1, 2], [3, -9999]], 0))


def write_16_bit_colour(path, heights):
    """Pillow cannot."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(b"\0" + row.repeat(3).astype(">u2").tobytes() for row in heights)
    header = struct.pack(">IIBBBBB", *heights.shape[::-1], 16, 2, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))


def test_16_bit_colour_is_read_unless_8_bits_would_flatten_it(tmp_path):
    write_16_bit_colour(path := tmp_path / "deep.png", LEVELS.astype(int) * 257)
    assert land_of(path)["height"].tolist() == land_of(LEVELS)["height"].tolist()
    write_16_bit_colour(path, LEVELS.astype(int) + 1000)
    with pytest.raises(EcogymError, match=r"deep\.png.*Save it as greyscale"):
        land_of(path)
