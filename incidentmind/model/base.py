from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """The base of all that is stored or printed as JSON."""

    # A command uses few of the records, so each is built on first use.
    model_config = ConfigDict(defer_build=True, serialize_by_alias=True, validate_by_name=True)
