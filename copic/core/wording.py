"""Numbers as people read them."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def figure(value: float, signed: bool = False) -> str:
    """To four digits, and with no exponent unless it is tiny."""
    sign = "+" if signed and value else ""
    return f"{value:{sign},.0f}" if abs(value) >= 1000 else f"{value + 0.0:{sign}.4g}"
