"""The one place where Ray is started."""

import os
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from ecogym.errors import EcogymError, require_extra


@contextmanager
def private_environment() -> Iterator[None]:
    """While this is open, Ray nodes that are started stay on loopback and call nobody.

    Ray asks the cloud metadata addresses which provider it is on, even with usage statistics off,
    unless it finds a cluster description in the home folder. So its processes get a scratch home.
    """
    with tempfile.TemporaryDirectory(prefix="ecogym-ray-") as home:
        (Path(home) / "ray_bootstrap_config.yaml").write_text("{}\n")
        changes = {
            "HOME": home,
            "USERPROFILE": home,
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        with mock.patch.dict(os.environ, changes):
            yield


@contextmanager
def ray_running(address: str = "local") -> Iterator[None]:
    """Join the cluster at `address`, or start a private one if it is "local".

    A Ray that the caller has already started is used as it is, and left running.
    """
    require_extra("rllib", "ray")
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
    elif address == "local":
        with private_environment(), mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", 0):
            yield from _connected(address, include_dashboard=False, _node_ip_address="127.0.0.1")
    else:
        yield from _connected(address)


def _connected(address: str, **options: object) -> Iterator[None]:
    import ray

    try:
        ray.init(address, logging_level="WARNING", **options)
    except (ConnectionError, ValueError) as error:
        raise EcogymError(f"Cannot reach Ray at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()
