import pytest

from incidentmind.cli.app import PROGRAM
from tests.frozen import surface
from tests.generated import contexts


@pytest.fixture(scope="module")
def current():
    return surface.current()


def test_nothing_that_was_promised_to_scripts_is_gone(current):
    broken = sorted(surface.promised() - current)
    assert not broken, "Scripts rely on these, so they must stay true:\n" + "\n".join(broken)


def test_all_that_is_new_is_promised(current):
    new = sorted(current - surface.promised())
    assert not new, "Run `python -m tests.frozen.surface` to promise these for good:\n" + "\n".join(new)


def test_the_result_of_every_command_is_covered(current):
    commands = [each.command_path for each in contexts() if not hasattr(each.command, "list_commands")]
    covered = {f"{PROGRAM} {line.removeprefix('json ').partition(' .')[0]}" for line in current}
    assert set(commands) <= covered, "Add a use of each missing command to OTHERS in tests/frozen/surface.py."
