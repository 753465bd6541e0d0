"""The folders that hold the config and the memories."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from incidentmind.errors import InputError

DEFAULT_WORKSPACE = "default"


class Home(NamedTuple):
    config_folder: Path
    data_folder: Path

    @classmethod
    def find(cls, environ: Mapping[str, str]) -> "Home":
        if folder := environ.get("INCIDENTMIND_HOME"):
            return cls.at(Path(folder).expanduser())
        import platformdirs

        return cls(platformdirs.user_config_path("incidentmind"), platformdirs.user_data_path("incidentmind"))

    @classmethod
    def at(cls, folder: Path) -> "Home":
        return cls(folder, folder)

    @property
    def config_file(self) -> Path:
        return self.config_folder / "config.toml"

    @property
    def catalog_folder(self) -> Path:
        return self.config_folder / "catalog"

    def resolve(self, path: str) -> Path:
        """A path written in the config, which is relative to the config's folder."""
        return self.config_folder / Path(path).expanduser()

    def memory_file(self, workspace: str) -> Path:
        return self.data_folder / f"{workspace}.db"


def workspace_name(typed: str) -> str:
    """Lower case, so that a name means one memory on every file system."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", typed):
        raise InputError(
            f"{typed[:80]!r} cannot name a workspace.", "Use up to 64 letters, digits, dots, dashes and underscores."
        )
    return typed.lower()
