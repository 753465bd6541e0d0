"""The screens of `config` and `doctor`."""

import json

from rich.console import Group, RenderableType

from incidentmind.views.style import FAINT, NAME, hanging, text, toned
from incidentmind.workflows.doctor import Checkup
from incidentmind.workflows.settings import Setting, SettingList


def value(setting: Setting) -> str:
    return setting.value if isinstance(setting.value, str) else json.dumps(setting.value)


def setting_list(found: SettingList) -> RenderableType:
    def shown(setting: Setting) -> RenderableType:
        if setting.origin == "default":
            return text(" ".join(filter(None, (value(setting), f"# {setting.meaning}"))), style=FAINT)
        return text((value(setting), "bold"), (f" (from the {setting.origin})", FAINT))

    rows = ((text((setting.key, NAME)), shown(setting)) for setting in found.settings)
    return Group(text(found.path, style=FAINT), hanging(rows, gap=2))


def checkup(found: Checkup) -> RenderableType:
    rows = ((check.step, toned(check.status), text(check.detail)) for check in found.checks)
    return Group(text(f"incidentmind {found.version}"), hanging(rows, gap=2))
