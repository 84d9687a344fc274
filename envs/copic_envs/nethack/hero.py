"""The player's own view of a game: it gives commands, and remembers what they showed."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from nle import nethack

from copic_envs.nethack import lore
from copic_envs.nethack.level import KEYS, STRAIGHT, Level, apart, coordinates, square
from copic_envs.nethack.lore import Terrain
from copic_envs.nethack.terminal import PET, Terminal

_PET_ATTACK = re.compile(rf"You (?:hit|miss|kill|kick|smite) (?:poor )?{PET}")


@dataclass(frozen=True)
class Status:
    place: int
    hp: int
    max_hp: int
    level: int
    experience: int
    armor_class: int
    gold: int
    score: int
    turn: int
    depth: int
    branch: str
    hunger: int
    burdened: bool
    conditions: frozenset[str]

    @classmethod
    def read(cls, line: list[int]) -> "Status":
        mask = line[nethack.NLE_BL_CONDITION]
        return cls(
            place=square(line[nethack.NLE_BL_Y], line[nethack.NLE_BL_X]),
            hp=line[nethack.NLE_BL_HP],
            max_hp=line[nethack.NLE_BL_HPMAX],
            level=line[nethack.NLE_BL_XP],
            experience=line[nethack.NLE_BL_EXP],
            armor_class=line[nethack.NLE_BL_AC],
            gold=line[nethack.NLE_BL_GOLD],
            score=line[nethack.NLE_BL_SCORE],
            turn=line[nethack.NLE_BL_TIME],
            depth=line[nethack.NLE_BL_DEPTH],
            branch=lore.BRANCHES.get(line[nethack.NLE_BL_DNUM], "other"),
            hunger=line[nethack.NLE_BL_HUNGER],
            burdened=line[nethack.NLE_BL_CAP] > 0,
            conditions=frozenset(name for bit, name in lore.CONDITIONS.items() if mask & bit),
        )


@dataclass(frozen=True)
class Monster:
    name: str
    attitude: str  # hostile, peaceful or pet
    difficulty: int = 0
    speed: int = 12


class Hero:
    def __init__(self, terminal: Terminal, seed: int) -> None:
        self.terminal = terminal
        self.messages = terminal.start(seed)  # since they were last cleared
        self.status = Status.read(terminal.blstats.tolist())
        self.monsters: dict[int, Monster] = {}
        self.last_seen: dict[str, int] = {}  # the turn at which a kind of hostile was in view
        self.deeds: set[str] = set()
        self.deepest = 1
        self.pet_attacks = 0
        self.last_prayer: int | None = None
        self.elbereth: int | None = None  # the square on which it was last read
        self.commands = 0
        self._levels: defaultdict[tuple[str, int], Level] = defaultdict(Level)
        self._glyphs = np.full_like(terminal.glyphs, -1)
        self._item_glyphs: dict[int, int] = {}
        self._look_around(self.status, "")
        self.level.terrain[self.place] = Terrain.UP

    @property
    def place(self) -> int:
        return self.status.place

    @property
    def level(self) -> Level:
        return self._levels[self.status.branch, self.status.depth]

    def has(self, *conditions: str) -> bool:
        return not self.status.conditions.isdisjoint(conditions)

    def hostiles(self) -> dict[int, Monster]:
        return {place: m for place, m in self.monsters.items() if m.attitude == "hostile"}

    def do(
        self, keys: str, answers: Mapping[str, str] | None = None, select: str | None = None
    ) -> str:
        """Give one command, take in its outcome, and return what the game said."""
        lines = self.terminal.command(keys, answers, select)
        said = "\n".join(lines)
        self.commands += 1
        # Messages are sentences. The other lines are a list of items, or the tombstone.
        self.messages += [line for line in lines if line.endswith((".", "!", '"'))]
        self.pet_attacks += len(_PET_ATTACK.findall(said))
        if not self.terminal.over:  # or the status line is all zeros
            before, self.status = self.status, Status.read(self.terminal.blstats.tolist())
            self.deepest = max(self.deepest, self.status.depth)
            self.level.turns += self.status.turn - before.turn
            self._look_around(before, said)
            if keys == ":" or self.place != before.place:
                self._look_down(before, said)
        return said

    def inspect_floor(self) -> None:
        """Looking takes no time, unless one has to grope."""
        if not self.has("blind") and not self.terminal.over:
            kept = len(self.messages)
            self.do(":")
            del self.messages[kept:]

    def _look_around(self, before: Status, said: str) -> None:
        level, glyphs = self.level, self.terminal.glyphs
        if level is not self._levels[before.branch, before.depth]:
            self._glyphs.fill(-1)
            self._item_glyphs.clear()
            self.monsters, self.elbereth = {}, None
        victims = {
            place: monster.name
            for place, monster in self.monsters.items()
            if f"kill the {monster.name}!" in said or f"{monster.name} is killed" in said
        }
        # A monster is read again even if its glyph is the same, as its attitude may have changed.
        places = set(self.monsters)
        places.update(
            square(*divmod(n, 79)) for n in np.flatnonzero(glyphs != self._glyphs).tolist()
        )
        self._glyphs[:] = glyphs
        self.monsters = {}
        for place in sorted(places - {self.place}):
            self._see(place, int(glyphs[coordinates(place)]), level)
        for place, name in victims.items():
            if f"{name} corpse" in level.items.get(place, ()):
                level.killed.setdefault((place, f"{name} corpse"), self.status.turn)

        level.lurkers = {p for p in level.lurkers if p in self.monsters or apart(p, self.place) > 1}
        level.lurkers.update(place for place, m in self.hostiles().items() if m.speed <= 1)
        level.boulders.discard(self.place)
        if level.terrain[self.place] == Terrain.CLOSED_DOOR:
            level.terrain[self.place] = Terrain.OPEN_DOOR
        elif level.terrain[self.place] < Terrain.FLOOR:
            level.terrain[self.place] = Terrain.FLOOR
        if self.place not in level.visited and not self.has("blind"):
            level.visited.add(self.place)
            level.passed.update(self.place + step for step in KEYS)

    def _see(self, place: int, glyph: int, level: Level) -> None:
        if terrain := lore.TERRAIN_OF_GLYPH.get(glyph):
            level.terrain[place] = terrain
            level.boulders.discard(place)
            if level.items.pop(place, None):
                self._item_glyphs.pop(place, None)
                level.killed = {key: t for key, t in level.killed.items() if key[0] != place}
            return
        if monster := self._monster(place, glyph):
            self.monsters[place] = monster
            if not nethack.glyph_is_monster(glyph):
                return  # a mere marker says nothing of the ground
        elif nethack.glyph_is_object(glyph):
            self._see_item(place, glyph, level)
        else:
            return
        if level.terrain[place] == Terrain.UNKNOWN:
            level.terrain[place] = Terrain.FLOOR
        elif level.terrain[place] == Terrain.CLOSED_DOOR:
            level.terrain[place] = Terrain.OPEN_DOOR

    def _monster(self, place: int, glyph: int) -> Monster | None:
        if nethack.glyph_is_invisible(glyph):
            return Monster("unseen monster", "hostile")
        if nethack.glyph_is_swallow(glyph):
            return Monster("engulfer", "hostile")
        if not nethack.glyph_is_monster(glyph):
            return None
        peaceful = "peaceful " in self.terminal.description(*coordinates(place))
        attitude = "pet" if nethack.glyph_is_pet(glyph) else "peaceful" if peaceful else "hostile"
        if self.has("hallucinating"):
            return Monster("unknown monster", attitude)
        species = nethack.permonst(nethack.glyph_to_mon(glyph))
        return Monster(species.mname, attitude, species.difficulty, species.mmove)

    def _see_item(self, place: int, glyph: int, level: Level) -> None:
        if self.has("hallucinating") or self._item_glyphs.get(place) == glyph:
            return
        self._item_glyphs[place] = glyph
        name = lore.item_name(self.terminal.description(*coordinates(place)))
        if name.startswith("boulder"):
            level.boulders.add(place)
            return
        level.boulders.discard(place)
        known = level.items.get(place, [])
        if not any(name in other for other in known):
            # Something now lies on top. A container below it cannot have walked away.
            level.items[place] = [name, *(other for other in known if other in lore.CONTAINERS)]

    def _look_down(self, before: Status, said: str) -> None:
        level, place = self.level, self.place
        if feature := re.search(r"There is an? ([a-z ]+) here\.", said):
            level.terrain[place] = lore.TERRAIN_OF_NAME.get(feature[1], level.terrain[place])
        if re.search(r"Welcome (again )?to \w[^\n]*'s? ", said):
            level.mark_shop(place, before.place)
        if re.search(r'You read: "[^"]*(losed|nventor)', said):  # "Closed for inventory", scuffed
            doors = (place + step for step in STRAIGHT)
            level.shops.update(d for d in doors if level.terrain[d] == Terrain.CLOSED_DOOR)
        self.elbereth = place if 'You read: "elbereth"' in said.replace('"E', '"e') else None
        if self.has("blind", "hallucinating"):
            return
        texts = re.findall(r"You see here (.*?)\.(?:$|  )", said, re.MULTILINE)
        if pile := re.search(r"Things that are here:\n(.*)", said, re.DOTALL):
            texts = [line for line in pile[1].split("\n") if line and line[-1] not in '.!"']
        if any("for sale" in text for text in texts):
            level.shops.add(place)
        if texts:
            level.items[place] = list(map(lore.item_name, texts))
        else:
            level.items.pop(place, None)
        self._item_glyphs.pop(place, None)
