"""The baselines: players that ask the LLM as they play. Each is made as `Kind(domain, config)`."""

BASELINES = {
    "react": "copic.baselines.react:ReAct",
    "reflexion": "copic.baselines.react:Reflexion",
}
