"""What an environment, wrapped or not, tells about itself."""

from typing import Any

from ecogym.deciders.policy import Layout
from ecogym.errors import EcogymError


def layout_of(env: Any) -> Layout:
    bare = getattr(env, "unwrapped", env)
    layout = getattr(bare, "layout", None)
    if layout is None and hasattr(bare, "has_attr") and bare.has_attr("layout"):  # SB3's VecEnv
        layout = bare.get_attr("layout")[0]
    if (
        layout is None and hasattr(bare, "get_attr") and not hasattr(bare, "has_attr")
    ):  # Gymnasium's
        layout = bare.get_attr("layout")[0]
    if not isinstance(layout, Layout):
        raise EcogymError("as_policy needs the ecogym environment that the model was trained on.")
    return layout
