import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incidentmind.errors import InputError
from incidentmind.evidence.sources import Source
from incidentmind.evidence.topology import read_topology


def read(text):
    return read_topology(Source.of_bytes("map", text.encode()))


@pytest.mark.parametrize(
    "text",
    [
        '{"edges": [["web", "api"], ["api", "db"], ["web", "api"], ["db", "db"]]}',
        '{"nodes": ["web"], "edges": [{"from": "web", "to": "api"}, {"Caller": "api", "Callee": "db"}]}',
        '{"data": [{"parent": "web", "child": "api", "callCount": 3}, {"parent": "api", "child": "db"}]}',
        '{"web": ["api"], "api": {"calls": ["db"]}, "db": []}',
        '[["web", "api"], ["api", "db"]]',
        '[["web", "API"], ["api", "db"]]',
        '[["web", "api"], ["\uff41\uff50\uff49.", "db"]]',
        "digraph { web -> api -> db }",
        "digraph {\xa0web\xa0-> api -> db }",
        '\ufeff// calls\r\nstrict digraph G {\r\n node [shape=box]; "web" -> api:in [label="a -> b"]\r\n'
        " subgraph cluster_data { api -> {db} } }",
    ],
)
def test_every_shape_gives_the_same_edges(text):
    assert read(text) == [("web", "api"), ("api", "db")]


def test_dot_is_read_without_warnings_even_where_python_shows_them_all(cli):
    dot = cli.write("calls.dot", "digraph { web -> api }")
    ran = cli.spawn("investigate", "slow", "--topology", dot, "--json", env={"PYTHONWARNINGS": "always"})
    assert ran.code == 0
    assert "pars" not in ran.err


def test_a_quoted_name_keeps_its_colons():
    assert read('digraph { {a b} -> "AWS::SQS" }') == [("a", "AWS::SQS"), ("b", "AWS::SQS")]


@pytest.mark.parametrize("text", ["", '{"edges": []}', "digraph {}"])
def test_no_edges_is_no_error(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"edges": [["a", "b"], ["a"]]}', "map, edge 2"),
        ('{"edges": ["a", "b"]}', "neither edges"),
        ("digraph {\n a -> b\n c -> }", r"map, line \d: not valid DOT"),
        ("web calls api", "neither JSON nor DOT"),
        ("digraph " + "{" * 50, "nested deeper"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(text, message, capsys):
    with pytest.raises(InputError, match=message):
        read(text)
    assert capsys.readouterr().out == ""


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from(["a", '"b c"', "->", "{", "}", ";", "[x=1]", ":p", "subgraph", "<b>", "1"]), max_size=9)
)
def test_any_dot_gives_edges_or_an_input_error(tokens):
    try:
        edges = read("digraph { " + " ".join(tokens) + " }")
    except InputError:
        return
    assert all(caller and callee and caller != callee for caller, callee in edges)
