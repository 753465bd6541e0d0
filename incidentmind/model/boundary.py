"""Where a fix stops working, and whether it carries over to today."""

from enum import StrEnum

from incidentmind.model.base import Record
from incidentmind.model.conditions import Clause, Value


class Transfer(StrEnum):
    TRANSFERABLE = "transferable"
    PARTIAL = "partial"
    NON_TRANSFERABLE = "non_transferable"


class BoundaryStatus(StrEnum):
    STATED = "stated"
    ESTABLISHED = "established"
    SUSPECTED = "suspected"
    ACCEPTED = "accepted"  # proposed by a challenge, with no failure behind it


class Point(Record):
    """The value that a condition had when a fix was tried."""

    incident: str
    value: Value


class Boundary(Record):
    """One limit on one condition. A band is two boundaries, one for each side."""

    condition: str
    status: BoundaryStatus
    fails_when: Clause
    # Both lists start with the point nearest the limit. `failures` holds those on the failing side.
    successes: list[Point] = []
    failures: list[Point] = []
    stated_in: list[str] = []
    # How often luck alone would separate this well, allowing for all that was tried. None unless learned.
    chance: float | None = None
    # Whether a person gave the condition, with --set or --when.
    given: bool = True
    text: str

    @property
    def is_firm(self) -> bool:
        """Whether a fix is refused past it, and not only doubted."""
        return self.status is not BoundaryStatus.SUSPECTED

    @property
    def safe_values(self) -> list[Value]:
        """Where the fix worked short of the limit, the nearest first."""
        return [point.value for point in self.successes if not self.fails_when.holds({self.condition: point.value})]

    @property
    def incidents(self) -> list[str]:
        """The incidents whose failures set the limit."""
        return list(dict.fromkeys([*self.stated_in, *(point.incident for point in self.failures)]))
