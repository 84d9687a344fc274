"""The real game, through the raw interface of the pysc2 client."""

import logging
from importlib import import_module

# pysc2 logs a warning when it is imported, which would give the user's root logger a handler.
logging.root.addHandler(_quiet := logging.NullHandler())
try:
    import_module("pysc2_evolved.settings")
finally:
    logging.root.removeHandler(_quiet)
