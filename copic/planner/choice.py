"""The planners that need no server, and choosing a planner by its name."""

import logging
from pathlib import Path

from copic.config import Config
from copic.domain import Domain
from copic.errors import CoPiCError
from copic.files import refuse_links
from copic.planner import NoReply, Planner, Reply, Request
from copic.planner.ledger import FOLDER, REPLY, Ledger
from copic.planner.llm import LLM

logger = logging.getLogger(__name__)

RECORDING_ENDS = "the recording ends"


class ManualPlanner:
    """Leaves each prompt for the user to answer with any chat model."""

    billed = False

    def answer(self, request: Request) -> None:
        return None


class ReplayPlanner:
    """Gives the replies of an earlier run, by category, round and slot."""

    billed = False

    def __init__(self, folder: Path) -> None:
        self._recording = Ledger(folder / FOLDER if (folder / FOLDER).is_dir() else folder)
        if not any(self._recording.folder.glob(f"*/round-*/*.{REPLY}")):
            raise CoPiCError(f"{folder} holds no recorded replies. Name a run folder.")

    def answer(self, request: Request) -> Reply:
        assert request.call
        reply = self._recording.reply(request.call)
        if reply is None:
            raise NoReply(RECORDING_ENDS)
        differs = request.prompt != self._recording.prompt(request.call)
        marks = {"replayed": True, "prompt_differs": differs}
        return Reply(text=reply.text, usage=reply.usage.model_copy(update=marks))


def choose_planner(domain: Domain, config: Config) -> Planner | None:
    """None if the given programs are to stay as they are. Money is never spent unasked."""
    name = config.planner.name
    if name is None:
        if config.programs:
            return None
        if domain.bundle is None or not (domain.bundle / FOLDER).is_dir():
            raise CoPiCError(
                f"{domain.name} has no recorded replies. "
                "Name a --planner (openai:MODEL or manual), or give --programs."
            )
        logger.info("No planner was named: replaying the recorded replies of %s.", domain.name)
        return ReplayPlanner(domain.bundle)
    match name.partition(":"):
        case "manual", "", "":
            return ManualPlanner()
        case "replay", _, folder if folder:
            refuse_links(Path(folder).expanduser())
            return ReplayPlanner(Path(folder).expanduser())
        case "openai", _, model if model:
            from copic.planner.chat import ChatPlanner  # the SDK takes a second to import

            return ChatPlanner(model, config.planner)
    raise CoPiCError(f"Unknown planner '{name}'. Use openai:MODEL, manual or replay:DIR.")


def live_llm(domain: Domain, config: Config, who: str) -> LLM:
    """For calls during an evaluation, with a whole budget."""
    planner = config.planner.name and choose_planner(domain, config)
    if not (planner and planner.billed):
        raise CoPiCError(f"{who} needs a live planner: --planner openai:MODEL.")
    return LLM(planner, config.planner)
