"""What the render modes do with a world."""

from typing import TYPE_CHECKING, Any

from ecogym.errors import choose
from ecogym.world.store import Store

if TYPE_CHECKING:
    from ecogym.rendering.window import Window

RENDER_MODES = ["rgb_array", "human"]


class Display:
    def __init__(self, mode: str | None, frames_per_second: float) -> None:
        self.mode = mode and choose("render_mode", mode, RENDER_MODES)
        self.frames_per_second = frames_per_second
        self._window: Window | None = None

    def show(self, worlds: Store, number: int, focus: int | None = None) -> Any:
        """A frame under "rgb_array". Under "human" the frame goes to a window instead."""
        if self.mode is None:
            return None
        from ecogym.rendering.frames import draw_world
        from ecogym.rendering.window import Window

        frame = draw_world(worlds, number, focus=focus)
        if self.mode == "rgb_array":
            return frame
        self._window = self._window or Window(self.frames_per_second)
        self._window.show(frame)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Display, (self.mode, self.frames_per_second)  # a copy opens its own window
