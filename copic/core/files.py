"""Reading what users saved, and writing so that a kill never leaves half a file."""

import hashlib
import os
import stat
import tempfile
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path
from pydantic import BaseModel

from copic.core.errors import CoPiCError, explain

UNFINISHED = ".unfinished"

Model = TypeVar("Model", bound=BaseModel)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise CoPiCError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise CoPiCError(f"Cannot read {path}: {error.strerror}.") from None


def read_record(path: Path, model: type[Model], text: str | None = None) -> Model:
    """Parse a JSON file, or `text`, which is one line of it."""
    try:
        return model.model_validate_json(read_text(path) if text is None else text)
    except ValueError as error:
        raise CoPiCError(f"{path} is damaged: {explain(error)}") from None


def read_records(path: Path, model: type[Model]) -> list[Model]:
    return [read_record(path, model, line) for line in read_text(path).split("\n") if line]


def write_records(path: Path, records: Iterable[BaseModel]) -> None:
    """As JSON Lines."""
    write_atomically(path, "".join(record.model_dump_json() + "\n" for record in records))


def read_toml(path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate(tomllib.loads(read_text(path)))
    except ValueError as error:
        raise CoPiCError(f"{path}: {explain(error)}") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    """Afterwards `path` holds either all of `content` or what it held before."""
    draft = path.with_name(f".{path.name}.{os.getpid()}{UNFINISHED}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise CoPiCError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()


def append_text(path: Path, text: str) -> None:
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise CoPiCError(f"Cannot write {path}: {error.strerror}.") from None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_room(folder: Path, size: int) -> None:
    """Fail now if that many bytes could not be written there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
            while size > 0:
                size -= trial.write(bytes(size))
    except OSError as error:
        raise CoPiCError(f"Cannot write in {folder}: {error.strerror}.") from None


def refuse_links(folder: Path) -> None:
    """A stranger's folder could reach this user's files through a link, or hang on a pipe."""
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            path = Path(parent, name)
            with suppress(FileNotFoundError):  # a training has just replaced it
                if stat.S_IFMT(path.lstat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
                    raise CoPiCError(
                        f"{path} is a link or a special file. Put a copy in its place."
                    )


def cache_folder() -> Path:
    """Where things that are slow to build and safe to delete are kept."""
    return Path(os.environ.get("COPIC_CACHE") or user_cache_path("copic"))
