"""Starts a command from the user's config, the same way for a log source as for an action."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from incidentmind.config.context import Context


def with_home(command: Sequence[str]) -> list[str]:
    return [str(Path.home()) + word[1:] if word.startswith("~/") else word for word in command]


def can_start(command: Sequence[str], context: Context) -> bool:
    program = with_home(command)[0]
    if "/" in program:
        program = str(context.home.config_folder.absolute() / program)
    return shutil.which(program, path=context.environ.get("PATH")) is not None


def start(
    arguments: Sequence[str], context: Context, stdout: IO[bytes] | int, stderr: int
) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        arguments,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        cwd=context.home.config_folder,
        env=context.environ,
        start_new_session=True,  # it cannot prompt, and all that it starts can be ended together
    )


def how_it_ended(code: int) -> str:
    return f"exited with {code}" if code >= 0 else f"was ended by signal {-code}"
