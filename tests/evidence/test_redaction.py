import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incidentmind.evidence.redaction import MASK, SAMPLE_VALUE, SECRETS, plain, redact, redact_value

INPUTS = Path(__file__).parents[1] / "inputs"
EXPECTED = json.loads((INPUTS / "secrets.json").read_text())


@pytest.mark.parametrize("secret", SECRETS, ids=lambda secret: secret.name)
def test_each_kind_of_secret_catches_its_sample(secret):
    assert SAMPLE_VALUE in secret.sample
    assert SAMPLE_VALUE not in redact(secret.sample)


@pytest.mark.parametrize("case", EXPECTED["must_never_appear"], ids=lambda case: case["kind"])
def test_a_secret_is_masked_in_a_whole_text_and_line_by_line(case):
    text = (INPUTS / case["file"]).read_text()
    assert case["value"] not in redact(text)
    assert not any(case["value"] in redact(line) for line in text.splitlines())


@pytest.mark.parametrize("case", EXPECTED["must_be_kept"], ids=lambda case: case["kind"])
def test_what_only_looks_like_a_secret_is_kept(case):
    assert case["value"] in redact((INPUTS / case["file"]).read_text())


@pytest.mark.parametrize(
    "text",
    [
        "failed to fetch oauth token: unexpected status: 403 Forbidden",
        "could not refresh token: context deadline exceeded",
        "Access denied for user 'app' (using password: YES)",
        "FailedToRetrieveImagePullSecret: Unable to retrieve some image pull secrets (regcred)",
        "ExpiredToken: The provided token has expired",
        "bypass=cache compass=north",
    ],
)
def test_a_sentence_about_a_secret_is_kept(text):
    assert redact(text) == text


@pytest.mark.parametrize("password", ["p@ss/w0rd", "a#b?c", "hunter"])
def test_a_url_password_is_masked_whole_whatever_it_holds(password):
    assert redact(f"redis://app:{password}@cache:6379/0") == f"redis://app:{MASK}@cache:6379/0"


@pytest.mark.parametrize("text", ["clientSecret: Hunter", "clientSecret: Hunter2 was sent", "Secret: Hunter was sent"])
def test_a_value_is_not_taken_for_an_errors_message(text):
    assert "Hunter" not in redact(text)


def test_a_label_is_masked_by_its_name():
    assert redact_value("db_password", "hunter") == MASK
    assert redact_value("region", "eu-west-1") == "eu-west-1"


def test_escape_codes_are_removed_and_cannot_hide_a_secret():
    assert plain("\x1b]0;title\x07a\x1b[2Jb\x07") == "ab"
    assert "hunter2" not in redact("\x1b[3mpassword\x1b[0m=hunter2")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.text(max_size=40), st.sampled_from(SECRETS), st.text(max_size=40))
def test_a_secret_is_masked_whatever_lines_stand_around_it(before, secret, after):
    masked = redact(f"{before}\n{secret.sample}\n{after}")
    assert SAMPLE_VALUE not in masked
    assert "\x1b" not in masked


PIECES = [*(secret.sample for secret in SECRETS), *"\"'=:; \n\\", "token", "\x1b[1m", "\x1b", "\u202e"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8))
def test_any_mix_comes_out_plain(pieces):
    masked = redact("".join(pieces))
    assert plain(masked) == masked
