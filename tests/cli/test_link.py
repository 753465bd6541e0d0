import pytest


@pytest.mark.parametrize(
    ("fix", "other", "why"),
    [
        ("bounce it", "Bounce it", "one fix already"),
        ("restart checkout", "kubectl rollout restart deployment/checkout", "one fix already"),
        ("scale up checkout", "scale down checkout", "opposites"),
        ("lower the pool size", "raise the pool size", "opposites"),
        ("turn flag x on", "disable flag x", "opposites"),
    ],
)
def test_a_link_that_says_nothing_or_joins_opposites_is_refused(cli, fix, other, why):
    ran = cli("link", fix, other)
    assert (ran.code, why in ran.err) == (2, True)
    assert cli.json("export")["events"] == 0


def test_opposites_do_not_meet_through_a_third_wording(cli):
    cli.json("link", "run pool.sh", "raise the pool size")
    assert "opposites" in cli("link", "run pool.sh", "lower the pool size").err
    cli.json("link", "run pool.sh", "raise the pool size", "--undo")
    assert cli.json("link", "run pool.sh", "lower the pool size")["linked"]
