"""The completion scripts, in the real shells."""

import os
import shutil
import subprocess
import sysconfig
import time

import pytest

from tests.conftest import ROOT

COMPLETIONS = ROOT / "completions"
SHELLS = {
    "bash": ("bash --norc", f"source {COMPLETIONS}/incidentmind.bash"),
    "zsh": ("zsh -f", f"fpath=({COMPLETIONS} $fpath); autoload -U compinit; compinit -u -D"),
    "fish": ("fish --no-config", f"source {COMPLETIONS}/incidentmind.fish"),
}


class Terminal:
    def __init__(self, socket):
        self._socket = socket

    def tmux(self, *words):
        command = ["tmux", "-S", self._socket, "-f", os.devnull, *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def type(self, text, key):
        self.tmux("send-keys", "-l", text)
        self.tmux("send-keys", key)

    def shows(self, text):
        for _ in range(300):
            if text in self.tmux("capture-pane", "-p"):
                return True
            time.sleep(0.1)
        return False


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_incident_ids_and_files(cli, shell, tmp_path_factory):
    if not (shutil.which(shell) and shutil.which("tmux")):
        pytest.skip(f"needs {shell} and tmux")
    cli.investigate("INC-ZEBRA-7")
    program, setup = SHELLS[shell]
    path = f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"
    terminal = Terminal(str(tmp_path_factory.mktemp("t") / "s"))
    terminal.tmux(
        "new", "-d", "-x", "200", "-c", cli.folder, "env", f"PATH={path}", f"HOME={cli.folder}", *program.split()
    )
    try:
        terminal.type(f"{setup}; printf 'rea%s\\n' dy", "Enter")
        assert terminal.shows("ready")
        for typed, completed in [
            ("incidentmind mark-f", "incidentmind mark-failed"),
            ("incidentmind show INC-Z", "show INC-ZEBRA-7"),
            ("incidentmind investigate --logs checko", "--logs checkout.log"),
        ]:
            terminal.type(typed, "Tab")
            assert terminal.shows(completed), terminal.tmux("capture-pane", "-p")
            terminal.tmux("send-keys", "C-u")
    finally:
        terminal.tmux("kill-server")
