"""How programs come about: proposers write them, and a gate keeps the better ones."""
