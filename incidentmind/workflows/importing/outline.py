"""A Markdown document as a flat list of blocks of plain text."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_FRONT_MATTER = r"\s*(---|\+\+\+)[ \t]*\n((?:.*\n){0,200}?)\1[ \t]*(?:\n|$)"
BOLD_HEADING_LEVEL = 7  # below every real one


class Kind(Enum):
    HEADING = auto()
    PARAGRAPH = auto()
    BULLET = auto()
    STEP = auto()  # of a numbered list
    TO_DO = auto()  # a box that is not ticked, which nobody has done yet
    HEAD_ROW = auto()
    ROW = auto()
    CODE = auto()
    SETTING = auto()  # of the front matter


class Block(NamedTuple):
    kind: Kind
    text: str
    level: int = 0  # of a heading
    cells: tuple[str, ...] = ()  # of a row or a setting


def blocks_in(text: str) -> Iterator[Block]:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")  # as pasted from a wiki
    if matter := re.match(_FRONT_MATTER, text):
        settings = re.findall(r"(?m)^(\w[\w -]{0,40}?) ?[:=] *(\S.*)", matter[2])
        for key, value in settings:
            yield Block(Kind.SETTING, "", cells=(key, value.strip().strip("[]").strip("\"'")))
        text = text[matter.end() :] if settings else text
    for node in SyntaxTreeNode(MarkdownIt("commonmark").enable("table").parse(text)).children:
        yield from _blocks(node)


def _blocks(node: SyntaxTreeNode) -> Iterator[Block]:
    if node.type == "heading":
        yield Block(Kind.HEADING, _plain(node), int(node.tag[1]))
    elif node.type == "paragraph":
        parts = [part for part in node.children[0].children if part.type != "text" or part.content.strip(": ")]
        is_heading = [part.type for part in parts] == ["strong"] and not re.search(r":\s*\S|[.!]$", _plain(node))
        yield (
            Block(Kind.HEADING, _plain(node), BOLD_HEADING_LEVEL) if is_heading else Block(Kind.PARAGRAPH, _plain(node))
        )
    elif node.type in ("fence", "code_block"):
        yield Block(Kind.CODE, node.content)
    elif node.type == "list_item":
        kind = Kind.STEP if node.parent and node.parent.type == "ordered_list" else Kind.BULLET
        item = " ".join(_plain(child) for child in node.children if child.type == "paragraph")
        yield Block(Kind.TO_DO if item.startswith("[ ] ") else kind, re.sub(r"^\[[ xX]\] ", "", item))
        yield from (block for child in node.children if child.type != "paragraph" for block in _blocks(child))
    elif node.type == "tr":
        kind = Kind.HEAD_ROW if node.parent and node.parent.type == "thead" else Kind.ROW
        yield Block(kind, "", cells=tuple(map(_plain, node.children)))
    else:
        yield from (block for child in node.children for block in _blocks(child))


def _plain(node: SyntaxTreeNode) -> str:
    return "".join(map(_words, node.walk())).strip()


def _words(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    return node.content if node.type in ("text", "code_inline") else ""
