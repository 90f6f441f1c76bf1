"""A window that shows frames as they come."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecogym.errors import EcogymError


class Window:
    def __init__(self, frames_per_second: float) -> None:
        import matplotlib.pyplot as plt

        self._pause = 1 / frames_per_second
        self._figure = plt.figure("ecogym")
        self._image: Any = None
        if self._figure.canvas.required_interactive_framework is None:
            self.close()
            raise EcogymError(
                'render_mode="human" needs a display and a toolkit that Matplotlib can use, such '
                'as Tk or Qt. Without them, use render_mode="rgb_array".'
            )

    def show(self, frame: NDArray[np.uint8]) -> None:
        if self._image is None:
            self._figure.set_size_inches(*(np.array(frame.shape[1::-1]) / self._figure.dpi))
            axes = self._figure.add_axes((0, 0, 1, 1))
            axes.set_axis_off()
            self._image = axes.imshow(frame)
            self._figure.show()
        self._image.set_data(frame)
        self._figure.canvas.draw_idle()
        self._figure.canvas.start_event_loop(self._pause)

    def close(self) -> None:
        import matplotlib.pyplot as plt

        plt.close(self._figure)
