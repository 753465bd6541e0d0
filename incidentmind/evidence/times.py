"""Times as people and programs write them. A time with no zone is taken as UTC."""

from datetime import UTC, datetime


def parse_time(value: object) -> datetime | None:
    """The moment, in UTC, or None where the value is not a time."""
    try:
        moment = datetime.fromisoformat(str(value).strip())
    except ValueError:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
