"""The steps of `CoPiCAgent.learn`."""
