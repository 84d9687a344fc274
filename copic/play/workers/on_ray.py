"""Running on Ray. Each worker is then an actor that keeps an ordinary worker process."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from copic.core.errors import CoPiCError, require_extra
from copic.play.workers.local import WorkerProcess

LOCAL = "local"
_SCHEDULING = 120  # seconds for the cluster to find a free core


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """The `ray` module, connected. A connection that the caller has made is used, and left open."""
    require_extra("ray", "ray")
    import ray

    ours = not ray.is_initialized()
    if ours:
        _connect(ray, address)
    try:
        yield ray
    finally:
        if ours:
            ray.shutdown()


def _connect(ray: Any, address: str) -> None:
    options = {"logging_level": logging.ERROR, "configure_logging": False}
    try:
        if address != LOCAL:
            ray.init(address, **options)
            return
        alone = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
        with (
            # With clusters off, here and in the processes that it starts, Ray binds to loopback.
            patch.dict(os.environ, alone),
            patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
            # Its API server asks the cloud providers' metadata addresses where it runs, even with
            # usage reporting and the dashboard off. Nothing here needs it.
            patch("ray._private.node.Node.start_api_server"),
        ):
            ray.init(LOCAL, _node_ip_address="127.0.0.1", include_dashboard=False, **options)
    except (OSError, ValueError) as error:
        raise CoPiCError(f"Cannot use Ray at '{address}': {error}") from None


class RemoteProcess:
    """Like a `WorkerProcess`, wherever Ray puts it."""

    def __init__(self, ray: Any) -> None:
        self._ray = ray
        self._actor = ray.remote(num_cpus=1)(_Keeper).remote()
        self._placed = False

    def exchange(self, message: object, timeout: float) -> Any:
        ray = self._ray
        try:
            if not self._placed:
                ray.get(self._actor.__ray_ready__.remote(), timeout=_SCHEDULING)
                self._placed = True
            answer, error = ray.get(self._actor.exchange.remote(message, timeout))
        except ray.exceptions.GetTimeoutError:
            raise CoPiCError("Ray has no free core for a worker. Ask for fewer workers.") from None
        except ray.exceptions.RayActorError as lost:
            raise ChildProcessError(f"Ray lost its worker: {str(lost).splitlines()[0]}") from None
        if error:
            raise error
        return answer

    def kill(self) -> None:
        self._ray.kill(self._actor)

    def close(self) -> None:
        self._ray.wait([self._actor.close.remote()], timeout=15)
        self.kill()


class _Keeper:
    def __init__(self) -> None:
        self._process = WorkerProcess()

    def exchange(self, message: object, timeout: float) -> tuple[Any, ChildProcessError | None]:
        try:
            return self._process.exchange(message, timeout), None
        except ChildProcessError as error:
            return None, error

    def close(self) -> None:
        self._process.close()
