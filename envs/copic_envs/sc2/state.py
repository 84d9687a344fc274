"""What programs see of a base. description.md explains each key."""

from collections import Counter

from copic import Json
from copic_envs.sc2.base import MULE_RECHARGE, Base
from copic_envs.sc2.economy import SCALE
from copic_envs.sc2.tech import ITEMS, seconds


def state_of(base: Base) -> Json:
    economy, now = base.economy, base.loop
    done = Counter(job.name for job in base.jobs if job.end <= now and job.name != "MULE")
    under_way = sorted((job for job in base.jobs if job.end > now), key=lambda job: job.end)

    def left(loop: int) -> float:
        return max(0.1, seconds(loop - now)) if loop > now else 0

    producers = [
        {
            "name": producer.name,
            "upgrade": producer.upgrade and producer.upgrade.removeprefix(producer.name),
            "free_in": sorted(map(left, producer.slots)),
            "queue": [job.name for job in under_way if job.producer == place],
        }
        for place, producer in enumerate(base.producers)
    ]
    orbitals = [producer for producer in base.producers if producer.upgrade == "OrbitalCommand"]
    workers = {"minerals": economy.gatherers - economy.on_gas, "gas": economy.on_gas}
    return {
        "time": seconds(now),
        "minerals": economy.minerals // SCALE,
        "gas": economy.gas // SCALE,
        "income": {"minerals": economy.mineral_rate / 100, "gas": economy.gas_rate / 100},
        "supply": {"used": economy.supply, "cap": economy.supply_cap, "ahead": base.supply_ahead},
        "workers": workers | {"building": done["SCV"] - economy.gatherers},
        "gas_limit": economy.gas_limit,
        "units": {name: count for name, count in done.items() if ITEMS[name].supply},
        "buildings": {name: count for name, count in done.items() if not ITEMS[name].supply},
        "coming": [{"name": j.name, "left": left(j.end)} for j in under_way if j.name != "MULE"],
        "producers": producers,
        "mules": [left(job.end) for job in under_way if job.name == "MULE"],
        "mule_in": min((left(p.drained + MULE_RECHARGE) for p in orbitals), default=None),
    }
