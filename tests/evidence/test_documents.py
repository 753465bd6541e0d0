import json

import pytest

from incidentmind.errors import InputError
from incidentmind.evidence.documents import MAX_NESTING, looks_like_json, parse_json, parse_json_values, quoted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"a": [1,', "a.json, line 2, .*ends too soon"),
        ('{"a": 1,\n\n b: 2}', "a.json, line 3, .*property name"),
        ("", "ends too soon"),
        ("{} {}", "2 JSON values"),
        ("9" * 5000, "too many digits"),
        ("[" * 100_000, "nested deeper"),
        ("[" * (MAX_NESTING + 1) + "]" * (MAX_NESTING + 1), "nested deeper"),
    ],
    ids=range(7),
)
def test_bad_json_is_named_with_its_place_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_json(text, "a.json")


def test_brackets_inside_strings_are_not_nesting():
    document = ["\\", '"' + "[" * 500, "", {"{" * 500: ""}]
    assert parse_json(json.dumps(document), "a.json") == document


def test_values_in_a_row_are_each_read():
    assert parse_json_values('{"a": 1}\r\n{"a": 2}\n', "a.jsonl") == [{"a": 1}, {"a": 2}]


def test_json_copied_from_a_chat_is_still_json():
    text = '// from the pager\n```json\n{"a": 1}\n```\n'
    assert looks_like_json(text)
    assert parse_json(text, "a.json") == {"a": 1}


def test_text_that_only_opens_with_a_bracket_is_not_json():
    assert all(map(looks_like_json, ['{"a"', "[\n {", "[]", "{}", '[["a", "b"]]']))
    assert not any(map(looks_like_json, ["[FIRING:2] down", '{job="api"} down', "[03:10] down", "", " ", "\n"]))


def test_a_quoted_value_is_masked_before_it_is_cut():
    assert "hunter" not in quoted("x" * 35 + " postgres://a:hunter2hunter2hunter2@db/x")
