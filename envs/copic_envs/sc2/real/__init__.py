"""The real game, through the raw interface of the pysc2 client."""
