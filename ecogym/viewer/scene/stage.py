"""What every scene has: sky, light, and a camera that can follow something."""

from itertools import count
from typing import Any

import numpy as np
import viser

from ecogym.viewer.scene.meshes import blend, ramp
from ecogym.viewer.scene.painting import TO_SUN
from ecogym.world.records import Table

SKY = ("#6fb1e8", "#a9d3f2", "#dcecf5", "#eef0e6")
NIGHT_SKY = ("#050a22", "#0d1840", "#1a2a5c", "#27345e")
SHADES = 24  # from night to day
_SKY_LIGHT = np.array([(115, 145, 255), (225, 238, 255)])  # by night and by day
_SUNLIGHT = np.array([(150, 180, 255), (255, 243, 218)])
_numbers = count()


class Stage:
    """Following moves the world and leaves the camera alone, so the user can orbit meanwhile."""

    def __init__(self, server: viser.ViserServer, shadows: bool = False) -> None:
        self.server, self.root = server, f"/stage-{next(_numbers)}"
        scene = server.scene
        self._frame = scene.add_frame(self.root, show_axes=False)
        self.shift = np.zeros(3)
        """Where the world's origin is in the scene."""
        self._anchor: Table | None = None
        self._eye, self._focus = np.ones(3), np.zeros(3)
        scene.configure_default_lights(False)
        scene.configure_environment_map(None)
        scene.configure_fog(1, 2, enabled=False)
        self._sky = scene.add_light_hemisphere(
            "/sky", ground_color=(200, 190, 160), position=(0, 0, 1)
        )
        self._sun = scene.add_light_directional("/sun", cast_shadow=shadows, position=tuple(TO_SUN))
        self._daylight: float | None = None
        self.light(1.0)

    def light(self, daylight: float) -> None:
        """From 0, a night with enough of a moon to see the animals by, to 1."""
        if (daylight := round(daylight * SHADES) / SHADES) == self._daylight:
            return
        self._daylight, heights = daylight, np.linspace(0, 1, 256)
        sky = blend(ramp(NIGHT_SKY, heights), ramp(SKY, heights), daylight)[:, None].repeat(2, 1)
        self.server.scene.set_background_image(sky.astype(np.uint8), "png")
        self._sky.sky_color = _colour(_SKY_LIGHT, daylight)
        self._sun.color = _colour(_SUNLIGHT, daylight)
        self._sky.intensity, self._sun.intensity = 1.25 + 0.5 * daylight, 1.0 + 0.9 * daylight

    def close(self) -> None:
        self._frame.remove()

    def aim(self, eye: Table, focus: Table, reach: float) -> None:
        """Point every camera, those of pages that open later too. `reach` is how far it sees."""
        self._eye, self._focus = eye + self.shift, focus + self.shift
        clients = self.server.get_clients().values()
        cameras: list[Any] = [self.server.initial_camera, *(client.camera for client in clients)]
        for camera in cameras:
            camera.position, camera.look_at = self._eye, self._focus
            camera.near, camera.far, camera.fov = reach / 20_000, reach, 0.75

    def camera(self) -> tuple[Table, Table]:
        """The eye and the focus, in the world, of the page whose camera moved last."""
        cameras = [client.camera for client in self.server.get_clients().values()]
        if cameras:
            latest = max(cameras, key=lambda camera: camera.update_timestamp)
            return latest.position - self.shift, latest.look_at - self.shift
        return self._eye - self.shift, self._focus - self.shift

    def follow(self, target: Table, distance: float, reach: float) -> None:
        """Call it for every frame. At the first, the camera closes in to `distance`."""
        if self._anchor is None:
            eye, focus = self.camera()
            self._anchor = target + self.shift
            self.aim(target + distance * (eye - focus) / np.linalg.norm(eye - focus), target, reach)
        self._move(self._anchor - target)

    def let_go(self) -> None:
        self._anchor = None

    def _move(self, shift: Table) -> None:
        self.shift = self._frame.position = shift


def _colour(ends: Table, share: float) -> tuple[int, int, int]:
    red, green, blue = blend(ends[0], ends[1], share).round().astype(int).tolist()
    return red, green, blue
