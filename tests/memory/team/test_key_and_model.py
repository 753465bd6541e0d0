"""A real Hindsight server that wants a key, and has its mock language model."""

import pytest

from incidentmind.config.context import Context
from incidentmind.errors import ServiceError
from incidentmind.memory.team import check
from tests.hindsight import Hindsight, team_step

pytestmark = pytest.mark.server

KEY = "a-key-for-this-test-only"
QUESTION = "Redis pool exhausted on checkout: could not get a resource from the pool. What fixed it?"


@pytest.fixture(scope="module")
def server():
    with Hindsight(key=KEY, llm="mock") as server:
        yield server


@pytest.fixture
def member(engineer):
    def joining(name, key=KEY):
        joined = engineer(name).set(api_key_env="TEAM_KEY")
        joined.environ["TEAM_KEY"] = key
        return joined

    return joining


def test_with_the_key_events_are_shared_and_the_servers_model_leaves_them_as_they_are(member, server, bank):
    ana, bo = member("ana"), member("bo")
    ana.resolve("INC-1", "raise the pool size to 200")

    assert "1 incident alike in meaning" in team_step(bo.investigate("INC-2", "--dry-run"))["detail"]
    assert bo.log() == ana.log()
    assert {each["memory_unit_count"] for each in server.documents(bank)} == {1}
    assert check(Context.load(ana.environ)).detail.endswith(f"{len(ana.log())} documents")
    assert not ana.files_hold(KEY)


def test_a_wrong_or_missing_key_is_named_and_the_work_stays_local(member, engineer, server, bank):
    ana = member("ana", key="not-the-right-key")

    report = ana.investigate("INC-1")

    assert report["recorded"]
    assert "refused the key" in team_step(report)["detail"]
    assert "not-the-right-key" not in str(report)
    assert server.documents(bank) == []
    with pytest.raises(ServiceError, match="needs a key"):
        check(Context.load(engineer("bo").environ))


def test_reflect_gives_the_models_answer_with_sources_that_are_real_incidents(member):
    member("ana").resolve("INC-1", "raise the pool size to 200")

    reflection = member("bo").json("reflect", QUESTION)

    assert (reflection["source"], reflection["answer"]) == ("hindsight", "mock response")
    assert [source["id"] for source in reflection["sources"]] == ["INC-1"]
    assert reflection["causes"][0]["fixes"] == [{"fix": "raise the pool size to 200", "worked": 1, "failed": 0}]


def test_reflect_says_when_the_model_read_what_was_unlearned(member):
    ana = member("ana")
    ana.resolve("INC-1", "raise the pool size to 200")
    ana.json("unlearn", "INC-1")

    reflection = ana.json("reflect", QUESTION)

    assert "withdrawn" in reflection["warnings"][0]
    assert reflection["causes"] == []
