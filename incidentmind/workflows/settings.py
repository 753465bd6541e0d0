"""`config`: reading and changing settings."""

import re
from collections.abc import Mapping
from typing import Any

from incidentmind.config.context import Context
from incidentmind.config.file import read_table, settings_from, suggestion, write_table
from incidentmind.config.home import Home
from incidentmind.config.presets import PRESET_NAMES, PRESETS, Preset
from incidentmind.config.settings import KEYS, SECTIONS, variable_for
from incidentmind.errors import ConfigError, ServiceError
from incidentmind.evidence.redaction import MASK, redact
from incidentmind.model.base import Record
from incidentmind.model.words import shorten

RANDOM_RUN = 16  # letters and digits in a row; a variable's name has underscores sooner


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
        value=_masked(name, value) if isinstance(value, str) else value,
        origin="environment" if variable_for(key) in context.environ else "file" if in_file else "default",
        meaning=SECTIONS[section].model_fields[name].description or "",
    )


def _masked(name: str, value: str) -> str:
    """A key of no known shape is still a key when it is pasted where a variable's name belongs."""
    runs = re.findall(rf"[A-Za-z0-9]{{{RANDOM_RUN},}}", value) if name == "api_key_env" else []
    return MASK if any(not (run.isalpha() and run.isupper()) for run in runs) else redact(value)


def all_settings(context: Context) -> SettingList:
    return SettingList(path=str(context.home.config_file), settings=[setting(context, key) for key in KEYS])


def change(home: Home, values: Mapping[str, str]) -> None:
    """Write settings to the file. Only the new values are checked, so that a bad file can be mended this way."""
    table = read_table(home.config_file)
    for typed_key, value in values.items():
        key = known_key(typed_key)
        section, name = key.split(".")
        if MASK in _masked(name, value):
            raise ConfigError(f"{key} would hold a secret.", "Put it in a variable, and give api_key_env its name.")
        checked = settings_from({section: {name: value}}, {}, "config set")
        if not isinstance(table.get(section), dict):
            table[section] = {}
        table[section][name] = getattr(getattr(checked, section), name)
    write_table(home.config_file, table)


def endpoint_in(home: Home) -> str:
    section = read_table(home.config_file).get("llm")
    return str(section.get("base_url", "")) if isinstance(section, dict) else ""


def endpoint_values(
    home: Home, preset: str | None, base_url: str | None, model: str | None, api_key_env: str | None
) -> dict[str, str]:
    """A preset or another server starts afresh, so that the last endpoint's key is never sent to the new one."""
    values = {}
    if base_url and _server_of(endpoint_in(home)) not in ("", _server_of(base_url)):
        values = Preset(base_url, model="")._asdict()
    if preset is not None:
        if (chosen := PRESETS.get(preset.strip().casefold())) is None:
            raise ConfigError(f"{shorten(redact(preset), 60)!r} is not a preset.", f"Use one of {PRESET_NAMES}.")
        if not (base_url or chosen.base_url):
            raise ConfigError(f"{preset} has no fixed address.", "Add --base-url, such as http://localhost:8080/v1.")
        values = chosen._asdict()
    given = {"base_url": base_url, "model": model, "api_key_env": api_key_env}
    values |= {name: value for name, value in given.items() if value}
    return {f"llm.{name}": value for name, value in values.items()}


def _server_of(url: str) -> str:
    return url.partition("//")[2].partition("/")[0].casefold()


def next_step(context: Context) -> str:
    """What is left to do after `config init`."""
    if not context.settings.llm.base_url:
        return f"A language model is optional. For one, add --preset with one of {PRESET_NAMES}."
    if not context.settings.llm.model:
        return "Name the model with --model."
    try:
        context.api_key("llm")
    except ServiceError as error:
        return f"{error.message} Export the key, then run `incidentmind doctor`."
    return "Run `incidentmind doctor` to test the endpoint."
