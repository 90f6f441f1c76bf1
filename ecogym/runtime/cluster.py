"""The one place where Ray is started."""

from __future__ import annotations

import logging
import os
import site
import socket
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from ecogym.errors import EcogymError, require_extra, whole_number

LOOPBACK = "127.0.0.1"
SECONDS_TO_ANSWER = 10.0
_TRAINABLE = "ray.tune.trainable.trainable"


@contextmanager
def ray_running(address: str = "local") -> Iterator[None]:
    """Have a Ray for the length of a `with` block.

    A Ray that the caller has already started is used as it is, and left running. Build RLlib's
    algorithms inside this block: even with no remote runner they start a Ray of their own if they
    find none, and that one listens on the machine's outward address.

    Args:
        address: `"local"` starts a private Ray on 127.0.0.1. `"auto"`, `HOST:PORT` or
            `ray://HOST:PORT` joins a cluster.

    Yields:
        Nothing, once Ray is ready.

    Raises:
        EcogymError: Nothing answers at `address`.

    Example:
        >>> import ray
        >>> from ecogym.training import ray_running
        >>> with ray_running():
        ...     ray.is_initialized()
        True
    """
    require_extra("rllib", "ray")
    import ray

    with ExitStack() as stack:
        scratch = stack.enter_context(_scratch_folder())
        if _TRAINABLE in sys.modules:  # each algorithm would leave an empty folder in ~/ray_results
            stack.enter_context(mock.patch(f"{_TRAINABLE}.DEFAULT_STORAGE_PATH", scratch))
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            if address == "local":
                stack.enter_context(_no_outward_address())
                with _private_environment(scratch):
                    _connect(address, include_dashboard=False, _node_ip_address=LOOPBACK)
            else:
                if _answering_host(address) in (LOOPBACK, "localhost"):
                    stack.enter_context(_no_outward_address())
                _connect(address)
        yield


@contextmanager
def local_cluster(cpus: Sequence[int]) -> Iterator[str]:
    """Start private nodes with so many `cpus` each, the head first, and yield their address.

    This is for trying on one machine what is meant for several.
    """
    require_extra("rllib", "ray")
    from ray.cluster_utils import Cluster

    counts = [whole_number("A node's number of CPUs", count, 0) for count in cpus]
    if not counts:
        raise EcogymError("A cluster needs at least one node.")
    with _scratch_folder() as scratch, _no_outward_address():
        cluster = Cluster()
        try:
            with _private_environment(scratch):
                for count in counts:
                    cluster.add_node(
                        num_cpus=count, node_ip_address=LOOPBACK, include_dashboard=False
                    )
            yield cluster.address
        finally:
            cluster.shutdown()  # type: ignore[no-untyped-call]


def _scratch_folder() -> AbstractContextManager[str]:
    return tempfile.TemporaryDirectory(prefix="ecogym-ray-", ignore_cleanup_errors=True)


def _no_outward_address() -> AbstractContextManager[Any]:
    """Otherwise Ray swaps a loopback address for the machine's outward one."""
    return mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)


def _private_environment(home: str) -> AbstractContextManager[Any]:
    """Nodes that are started while this is open stay on loopback and call nobody.

    Ray asks the cloud metadata addresses which provider it is on, even with usage statistics off,
    unless it finds a cluster description in the home folder. So its processes get a scratch home.
    """
    from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled

    (Path(home) / "ray_bootstrap_config.yaml").write_text("{}\n")
    changes = {
        "HOME": home,
        "USERPROFILE": home,
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # or a cluster of several nodes reports that they are off
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    # This process keeps Ray's access token for good, so that has to outlast the scratch home.
    ensure_token_if_auth_enabled()
    token = Path.home() / ".ray" / "auth_token"
    if token.exists() and "RAY_AUTH_TOKEN_PATH" not in os.environ:
        changes["RAY_AUTH_TOKEN_PATH"] = str(token)
    return mock.patch.dict(os.environ, changes)


def _answering_host(address: str) -> str | None:
    """The host in `address`, once it has answered. Ray itself would keep trying for minutes."""
    if address == "auto":
        return None
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.hostname or not (parts.port or parts.scheme):
            raise ValueError("write HOST:PORT, ray://HOST:PORT, auto or local")
        if parts.port:
            socket.create_connection((parts.hostname, parts.port), SECONDS_TO_ANSWER).close()
    except (OSError, ValueError) as error:
        raise EcogymError(f"Cannot reach Ray at {address!r}: {error}.") from error
    return parts.hostname


def _connect(address: str, **options: Any) -> None:
    import ray

    try:
        ray.init(address, logging_level=logging.WARNING, **options)
    except (ConnectionError, ValueError) as error:
        raise EcogymError(f"Cannot reach Ray at {address!r}: {error}") from error
