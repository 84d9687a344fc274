"""Launching the game or connecting to it, starting a match, and shutting down."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from pysc2_evolved import run_configs
from pysc2_evolved.lib import protocol, remote_controller, sc_process
from s2clientprotocol import common_pb2 as common, sc2api_pb2 as api

from copic import CoPiCError

TIMEOUT = 120  # seconds for a launch or one request: loading a map is slow
_CONNECTING = 4  # seconds, for a game that should be up already
_DOWNLOADS = "https://github.com/Blizzard/s2client-proto#downloads"


@dataclass(frozen=True)
class _Watch:
    """Tells pysc2 when to stop trying to connect. Its own process object never reports a death."""

    alive: Callable[[], bool]
    started: float

    @property
    def running(self) -> bool:
        # Once it has seen a running game, pysc2 gives up as soon as that stops.
        return time.monotonic() < self.started + 0.5 or self.alive()


class Client:
    def __init__(self, map_name: str, address: str | None) -> None:
        self._cleanup = ExitStack()
        self._exit_code: Callable[[], int | None] = lambda: None
        try:
            self.controller = (
                self._connect(map_name, address) if address else self._launch(map_name)
            )
        except BaseException:
            self.close()
            raise

    def new_match(self) -> None:
        """Always a new game: after `restart`, mined-out minerals have been seen to stay so."""
        players = [
            api.PlayerSetup(type=api.Participant),
            api.PlayerSetup(type=api.Computer, race=common.Terran, difficulty=api.VeryEasy),
        ]
        create = api.RequestCreateGame(
            local_map=api.LocalMap(map_path=self._map), player_setup=players, random_seed=1
        )
        with self.talking():
            try:
                self.controller.create_game(create)
            except remote_controller.RequestError as error:
                raise CoPiCError(
                    f"StarCraft II cannot open the map {self._map}: {error}. "
                    f"Unpack a ladder map pack into its Maps folder: {_DOWNLOADS}"
                ) from None
            options = api.InterfaceOptions(raw=True)
            self.controller.join_game(api.RequestJoinGame(race=common.Terran, options=options))

    @contextmanager
    def talking(self) -> Iterator[None]:
        """Says so when a broken connection is really a dead game. It costs one episode."""
        try:
            yield
        except protocol.ConnectionError as error:
            time.sleep(0.2)  # its socket closes just before it ends
            code = self._exit_code()
            cause = f"stopped answering: {error}" if code is None else f"died with exit code {code}"
            raise ConnectionError(f"StarCraft II {cause}") from None

    def close(self) -> None:
        """A game that was launched here is ended; one that was running already is left so."""
        self._cleanup.close()

    def _launch(self, map_name: str) -> Any:
        try:
            install = run_configs.get()
            self._map = str(_find_map(Path(install.data_dir, "Maps"), map_name))
            process = install.start(want_rgb=False, connect=False)
        except (OSError, RuntimeError, sc_process.SC2LaunchError) as error:
            raise CoPiCError(
                f"Cannot start StarCraft II ({error}). Install it from {_DOWNLOADS}, "
                "and set SC2PATH to its folder."
            ) from None
        self._cleanup.callback(process.close)
        assert process._proc
        self._exit_code = process._proc.poll
        try:
            controller = _controller(process.host, process.port, lambda: self._exit_code() is None)
        except remote_controller.ConnectError:
            code = self._exit_code()
            cause = "does not answer" if code is None else f"died with exit code {code}"
            raise CoPiCError(f"StarCraft II in {install.data_dir} {cause} at its start.") from None
        self._cleanup.callback(controller.quit)
        return controller

    def _connect(self, map_name: str, address: str) -> Any:
        host, _, port = address.rpartition(":")
        if not (host and port.isdecimal()):
            raise CoPiCError(f"The address of a running game is HOST:PORT, not '{address}'.")
        last = time.monotonic() + _CONNECTING
        try:
            controller = _controller(host, int(port), lambda: time.monotonic() < last)
        except remote_controller.ConnectError as error:
            raise CoPiCError(
                f"No StarCraft II takes a client at {address} ({error}). "
                f"Start it with -listen {host} -port {port}."
            ) from None
        self._cleanup.callback(controller.close)
        # A path is relative to the game's own Maps folder, and a pack unpacks into a subfolder.
        known = sorted(controller.available_maps().local_map_paths)
        file = f"{map_name}.SC2Map"
        self._map = next((p for p in known if PureWindowsPath(p).match(file)), file)
        return controller


def _controller(host: str, port: int, alive: Callable[[], bool]) -> Any:
    return remote_controller.RemoteController(host, port, _Watch(alive, time.monotonic()), TIMEOUT)


def _find_map(folder: Path, name: str) -> Path:
    for path in sorted(folder.rglob("*")):
        if path.name.lower() == f"{name}.sc2map".lower():
            return path
    raise CoPiCError(
        f"There is no {name}.SC2Map under {folder}. Unpack a ladder map pack there ({_DOWNLOADS}), "
        "or name another map in SC2_MAP."
    )
