import pytest

from incidentmind.errors import InputError
from incidentmind.model.conditions import Clause, condition_value, parse_clause, parse_setting, parse_value


@pytest.mark.parametrize("text", ["38", "38.0", "38%", " 38 % ", "38,0", "'38'"])
def test_every_spelling_of_a_number_is_one_value(text):
    assert parse_setting(f"Spare-Capacity ={text}") == ("spare_capacity", 38.0)


@pytest.mark.parametrize("text", ["NaN", "inf", "1e999", "2.4.1", "EU-West", "12345678901234567890"])
def test_what_is_no_finite_number_stays_text(text):
    assert parse_value(text) == text.lower()


def test_a_version_keeps_its_digits():
    assert [condition_value("app version", raw) for raw in ("2.10", 2.1, "V2.1")] == ["2.10", "2.1", "2.1"]


@pytest.mark.parametrize(
    ("clause", "setting", "holds"),
    [
        ("spare<40%", "spare=38", True),
        ("spare >= 40", "spare=38", False),
        ("spare<40", "load=1", None),
        ("spare<40", "spare=low", None),
        ("version>2.9", "version=2.10", True),
        ("version=2.4", "version=2.4.0", True),
        ("kernel<5.4.1", "kernel=5.4", True),
        ("lag>500ms", "lag=1200 ms", True),
        ("lag>500ms", "lag=2m", None),
        ("region!=EU", "region=eu", False),
    ],
)
def test_a_stored_clause_is_tested_against_today(clause, setting, holds):
    stored = Clause.model_validate_json(parse_clause(clause).model_dump_json())
    assert stored.holds(dict([parse_setting(setting)])) is holds


@pytest.mark.parametrize("text", ["", "spare", "spare<", "<40", "40>spare", "1<a<2", "a=>4", "a<low", "a<nan"])
def test_a_malformed_clause_gets_an_example(text):
    with pytest.raises(InputError, match="--when 'replicas<3'"):
        parse_clause(text)


@pytest.mark.parametrize("text", ["", "spare", "spare=", "=38", "spare<=38", "a==1", "a=1,b=2", "a=" + "1" * 999])
def test_a_malformed_setting_gets_an_example(text):
    with pytest.raises(InputError, match=r"--set \w+=\d"):
        parse_setting(text)


@pytest.mark.parametrize(
    ("clause", "value", "holds"),
    [
        ("x<1Gi", "768Mi", True),
        ("x<1GB", "1GiB", False),
        ("x>2s", "2500 ms", True),
        ("x=1min", "60s", True),
        ("x<1s", "5m", None),
    ],
)
def test_sizes_and_times_compare_across_their_units(clause, value, holds):
    assert parse_clause(clause).holds(dict([parse_setting(f"x={value}")])) is holds
