import pytest


def test_a_config_copied_from_a_web_page_into_notepad_is_read(cli):
    cli.write("home/config.toml", "\ufeff[llm]\r\ntimeout\xa0=\xa012.5\r\n")
    assert cli("config", "get", "llm.timeout").out.strip() == "12.5"


@pytest.mark.parametrize("value", ["9" * 5000, "[" * 5000], ids=["digits", "brackets"])
def test_a_value_that_toml_cannot_hold_is_one_line_that_names_the_file(cli, value):
    cli.write("home/config.toml", f"[llm]\ntimeout = {value}\n")
    ran = cli("config", "show", "--json")
    assert ran.code == 2
    assert "config.toml" in ran.json["error"]["message"]
