"""One file of past incidents, imported by two members of a team, on a real Hindsight server."""

import pytest

from tests.conftest import INPUTS

pytestmark = pytest.mark.server

TABLE = INPUTS / "history" / "incidents.csv"


@pytest.fixture
def server(open_server):
    return open_server


def test_two_imports_of_one_file_meet_as_one_and_it_imports_again_after_a_reset(engineer, server):
    ana, bo = engineer("ana"), engineer("bo")
    for member in (ana, bo):
        events = member.set(url="").json("import", TABLE)["events"]
    for member in (ana, bo, ana):
        member.set(url=server.url).json("sync")
    assert (ana.log(), len(ana.log())) == (bo.log(), events)

    ana.json("reset", "--prefix", "OLD-", "--yes")
    assert bo.json("import", TABLE)["added"] == 3
    assert ana.ids() == ["OLD-1", "OLD-2", "OLD-3"]
