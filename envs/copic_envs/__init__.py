"""The domains that ship with CoPiC. Each needs its own extra."""
