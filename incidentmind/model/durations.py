"""A time to fix in words."""


def time_taken(minutes: float, expected: float | None) -> str:
    """With the gap from what was expected, where something was."""
    took = f"{_rounded(minutes)} min"
    if expected is None:
        return took
    if _rounded(minutes) == _rounded(expected):
        return f"{took}, as expected"
    gap = minutes - expected
    return f"{took}; expected {_rounded(expected)} ({_rounded(abs(gap))} {'over' if gap > 0 else 'under'})"


def _rounded(minutes: float) -> str:
    return f"{minutes:,.0f}" if minutes >= 100 else f"{minutes:.3g}"
