"""What can be set in the ant's world."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ecogym.errors import EcogymError
from ecogym.settings import Settings

MAX_NEED = 100.0  # of hunger and of libido
_BOUNDED = Field(ge=-1e9, le=1e9)


class Rewards(Settings):
    """The paper's eight, in the order of `ecogym.ant.state.Term`."""

    step: Annotated[float, _BOUNDED] = 1
    explore: Annotated[float, _BOUNDED] = 5
    eat: Annotated[float, _BOUNDED] = 50
    mate: Annotated[float, _BOUNDED] = 50
    hit: Annotated[float, _BOUNDED] = -100
    hunger: Annotated[float, _BOUNDED] = -3
    libido: Annotated[float, _BOUNDED] = -3
    forage: Annotated[float, _BOUNDED] = 900


class Habitat(Settings):
    """The paper gives the size, the visibility, the steps and the rewards."""

    size: int = Field(default=60, ge=5, le=500)
    """Cells along a side, the wall included."""
    obstacles: int = Field(default=100, ge=0)
    food: int = Field(default=30, ge=0)
    mates: int = Field(default=15, ge=0)
    visibility: int = Field(default=6, ge=1, le=100)
    """Cells, as the crow flies."""
    view_angle: float = Field(default=180, gt=0, le=360)
    """Degrees."""
    hunger_rate: float = Field(default=1.0, ge=0, le=MAX_NEED)
    """The rise in each step."""
    libido_rate: float = Field(default=0.5, ge=0, le=MAX_NEED)
    content_below: float = Field(default=50, ge=0, le=MAX_NEED)
    """While both needs are below this, the ant picks food up and does not eat it."""
    steps: int = Field(default=500, ge=1, le=1_000_000)
    """The length of a life."""
    reward: Rewards = Rewards()

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        things, room = self.obstacles + self.food + self.mates, (self.size - 2) ** 2 // 2
        if things > room:
            raise EcogymError(
                f"A world of size {self.size} has room for {room} obstacles, food and mates "
                f"together, not {things}."
            )
        return self
