"""`config`: reading and changing settings."""

from collections.abc import Mapping
from typing import Any

from incidentmind.config.context import Context
from incidentmind.config.file import read_table, settings_from, suggestion, write_table
from incidentmind.config.home import Home
from incidentmind.config.settings import KEYS, SECTIONS, variable_for
from incidentmind.errors import ConfigError
from incidentmind.evidence.redaction import MASK, redact
from incidentmind.model.base import Record
from incidentmind.model.words import shorten


class Setting(Record):
    key: str
    value: Any
    origin: str  # environment, file or default
    meaning: str


class SettingList(Record):
    path: str
    settings: list[Setting]


def known_key(typed: str) -> str:
    key = typed.strip().casefold().replace("-", "_")
    if key not in KEYS:
        hint = suggestion(key, KEYS).strip() or "`incidentmind config show` lists them."
        raise ConfigError(f"{shorten(redact(typed), 60)!r} is not a setting.", hint)
    return key


def setting(context: Context, typed_key: str) -> Setting:
    key = known_key(typed_key)
    section, name = key.split(".")
    value = getattr(getattr(context.settings, section), name)
    in_file = name in read_table(context.home.config_file).get(section, {})
    return Setting(
        key=key,
        value=redact(value) if isinstance(value, str) else value,
        origin="environment" if variable_for(key) in context.environ else "file" if in_file else "default",
        meaning=SECTIONS[section].model_fields[name].description or "",
    )


def all_settings(context: Context) -> SettingList:
    return SettingList(path=str(context.home.config_file), settings=[setting(context, key) for key in KEYS])


def change(home: Home, values: Mapping[str, str]) -> None:
    """Write settings to the file. Only the new values are checked, so that a bad file can be mended this way."""
    table = read_table(home.config_file)
    for typed_key, value in values.items():
        key = known_key(typed_key)
        section, name = key.split(".")
        if MASK in redact(value):
            raise ConfigError(f"{key} would hold a secret.", "Put it in a variable, and name that in api_key_env.")
        checked = settings_from({section: {name: value}}, {}, "config set")
        if not isinstance(table.get(section), dict):
            table[section] = {}
        table[section][name] = getattr(getattr(checked, section), name)
    write_table(home.config_file, table)
