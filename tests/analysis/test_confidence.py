import pytest

from incidentmind.analysis.calibration import calibrated
from incidentmind.model.report import Origin
from tests.conftest import EXPIRED_CERTIFICATE


def record(right, wrong, source=Origin.MEMORY):
    return [(source, 0.8, True)] * right + [(source, 0.8, False)] * wrong


@pytest.mark.parametrize(("right", "wrong"), [(90, 10), (50, 50), (10, 90)])
def test_confidence_comes_to_match_how_often_it_was_right(right, wrong):
    assert calibrated(0.8, Origin.MEMORY, record(right, wrong)) == pytest.approx(right / 100, abs=0.03)


def test_the_catalogs_record_says_nothing_of_memorys():
    assert calibrated(0.8, Origin.MEMORY, record(0, 50, Origin.CATALOG)) == 0.8


def test_advice_that_was_never_validated_here_stays_unsure_however_well_it_has_done():
    assert calibrated(0.8, Origin.CATALOG, record(100, 0, Origin.CATALOG)) == 0.35


def test_an_incident_of_low_applicability_changes_nothing(cli):
    cli.resolve("A", "raise the pool size")
    warm = cli.investigate("B", "--dry-run", error=EXPIRED_CERTIFICATE)
    cold = cli.investigate("B", "--dry-run", "--no-memory", error=EXPIRED_CERTIFICATE)
    assert [past["applicability"] for past in warm["memory"]["incidents"]] == ["low"]
    for part in ("suspects", "hypotheses", "fixes", "skipped", "eta_minutes", "decision"):
        assert warm[part] == cold[part]


@pytest.mark.parametrize(("severity", "urgency"), [("critical", "P1"), ("SEV-2", "P2"), ("warning", "P3")])
def test_urgency_starts_from_the_alerts_severity(cli, severity, urgency):
    alert = f'{{"alerts": [{{"status": "firing", "labels": {{"alertname": "Slow", "severity": "{severity}"}}}}]}}'
    assert cli.json("investigate", alert)["urgency"] == urgency


def test_trouble_in_many_places_is_more_urgent(cli):
    def urgency(services):
        logs = [cli.write(f"{name}.log", "ERROR request failed: connection refused\n") for name in services]
        return cli.json("investigate", *(word for log in logs for word in ("--logs", log)))["urgency"]

    assert (urgency(["web"]), urgency(["web", "cart", "search", "billing"])) == ("P3", "P2")


@pytest.mark.parametrize(
    ("then", "applies"),
    [
        ("Could not get a resource from the Jedis connection pool", True),
        ("Could not get a resource from the thread pool", False),
    ],
)
def test_an_error_is_the_same_error_behind_another_prefix(cli, then, applies):
    cli.json("investigate", "--id", "A", "--logs", cli.write("old/checkout.log", f"ERROR {then}\n"))
    cli.json("confirm", "A", "--cause", "pool exhausted")
    report = cli.investigate("B", error="cart lookup: could not get a resource from the Jedis connection pool")
    assert (report["memory"]["incidents"][0]["applicability"] == "high") == applies
