"""A past incident from a Markdown postmortem. What its headings do not give stays unknown."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from incidentmind.errors import InputError
from incidentmind.evidence.documents import quoted
from incidentmind.evidence.labels import label_key
from incidentmind.evidence.redaction import redact
from incidentmind.evidence.times import parse_time
from incidentmind.model.words import shorten
from incidentmind.workflows.importing import values
from incidentmind.workflows.importing.outline import Block, Kind, blocks_in
from incidentmind.workflows.importing.past import Past, made_id
from incidentmind.workflows.importing.rows import UNITS, field_named, past_of

NOTE_LENGTH = 600
PREAMBLE = "preamble"
# A section's meaning, by how its heading starts. The first that fits counts. Any other heading stays in its parent.
SECTIONS = {
    "other": r"timeline|actions?_(?:items|required)|(?:corrective|preventi\w+)|follow|next_steps|what_went|where_we_got"
    r"|appendix|references|remediation_items|(?:long_term|permanent|future)|recovery_time|resolution_time",
    "failed": r"what_(?:did_?n_?o?t|failed)|(?:failed|unsuccessful)_(?:fix|attempt|mitigation|remed)|dead_ends",
    "tried": r"what_(?:was|we)_tried|(?:fixes|mitigations?)_(?:tried|attempted)|attempted",
    "cause": r"root_causes?|causes?$|rca$|why_(?:did_)?it_happen|what_caused",
    "fix": r"resolution|(?:the_|immediate_)?(?:fix(?:es)?|mitigations?|remediation)$|recovery|solution|what_fixed"
    r"|(?:mitigation|remediation)_(?:and|steps)|how_(?:we|it_was|was_it)_(?:fixed|resolved)",
    "lesson": r"(?:key_)?(?:lessons?|learnings|takeaways)|what_we_learn",
    "details": r"(?:incident_|executive_)?summary|overview|symptoms|what_happened|detection|description|tl_dr",
    "evidence": r"evidence|logs?$|log_|errors?$|error_(?:messages|logs)",
    "impact": r"(?:customer_|user_)?impact|trigger|background|contributing",
}
LABELLED = ("id", "service", "env", "severity", "started_at", "conditions", "culprit", "kind", *UNITS)
NO_LOGS = ("fix", "failed", "tried", "lesson")  # code there is what someone ran
_LABEL = r"(\w[\w '\u2019()-]{0,40}?) ?:\s+(.+)"
_TICKET = r"(?:INC|INCIDENT|IR|PM|OPS|SRE|OUTAGE)-\d[\dA-Z-]*+"
_PREFIX = (
    r"(?i)(?:incident )?(?:post[- ]?mortem|post[- ]incident review|incident report|root cause analysis|rca)"
    r"(?: (\S+):| ?[:\u2013\u2014-])\s*"
)
_IN_VAIN = (
    r"(?i),? (?P<joint>(?:which|but|and) )?(?:(?:this|that|it) )?"
    r"(?P<reason>(?:did ?n[o'\u2019]t (?:help|work|fix|resolve)|had no effect|made no difference|to no avail"
    r"|without success|only helped|helped only|made (?:it|things) worse)\b[^.;,]*)[.;,]?"
)
_NARRATION = (
    r"(?i)^(?:(?:we|so|but|and|when|since|because|after"
    r"|first|initially|then|next|finally|eventually|tried(?: to)?),? )+"
)
_DATE = r"\d{4}-\d\d-\d\d"


def postmortem_in(text: str, name: str, warnings: list[str]) -> Past | None:
    """None for a document that is not one."""
    document = _Document(text)
    if not document.sections.keys() & {"cause", "fix", "failed", "tried", "lesson"}:
        return None
    stem = Path(name).stem
    incident, title = _id_and_title(document.title or "", stem)
    record: dict[str, Any] = {**({"id": incident} if incident else {}), **document.labels, "title": title}
    started = record.pop("started_at", "")
    for timed in UNITS.keys() & record.keys():
        try:
            values.minutes_of(record[timed], UNITS[timed], ".")
        except InputError as error:
            warnings.append(f"{name}: {error.message} The time to fix is left out.")
            del record[timed]
    try:
        past = past_of(name, record | document.story())
    except InputError as error:
        raise InputError(f"{name}: {error.message}", error.hint) from error
    past.steps = _sifted(document.notes("fix", Kind.STEP))[0]
    date = re.search(_DATE, f"{started} {stem} {title}")
    past.started_at = parse_time(started) or parse_time(date and date[0])
    if started and past.started_at is None:
        warnings.append(f"{name}: {quoted(started)} is not a clear date, and is left out.")
    # A postmortem is often edited, so its id rests on what is least likely to change.
    past.id = past.id or made_id(past.title, past.started_at or stem)
    return past


def _id_and_title(heading: str, stem: str) -> tuple[str | None, str]:
    prefix = re.match(_PREFIX, heading)
    title = heading[prefix.end() :] if prefix else heading
    named = prefix[1] if prefix and prefix[1] and not re.fullmatch(_DATE, prefix[1]) else None
    if leading := re.match(rf"\[?({_TICKET})\]?[\s:\u2013\u2014-]*", title):
        named, title = named or leading[1], title[leading.end() :]
    elif trailing := re.search(rf" [(\[]({_TICKET})[)\]]$", title):
        named, title = named or trailing[1], title[: trailing.start()]
    filed = re.match(r"(?i)(?:INC|IR|PM)-\d++(?!-\d)", stem)
    return named or (filed[0].upper() if filed else None), title or re.sub(r"[-_]", " ", stem)


def _section_named(heading: str) -> str | None:
    key = label_key(re.sub(r"^\W*\d+[.)]\s", "", heading))
    return next((name for name, pattern in SECTIONS.items() if re.match(pattern, key)), None)


def _sifted(notes: list[str]) -> tuple[list[str], list[dict[str, str]]]:
    """The notes without what they say did not help, and that as failed fixes. It must never be recommended."""
    kept, failures = [], []
    for note in notes:
        while vain := re.search(_IN_VAIN, note):
            before, attempt = _last_attempt(note[: vain.start()].removesuffix("."), is_subject=not vain["joint"])
            if fix := re.sub(_NARRATION, "", attempt):
                failures.append({"fix": fix, "reason": vain["reason"]})
            after = re.sub(_NARRATION, "", note[vain.end() :].strip())
            note = ". ".join(filter(None, (before, after)))
        kept.append(note)
    return list(filter(None, kept)), failures


def _last_attempt(text: str, *, is_subject: bool) -> tuple[str, str]:
    """What comes before, and the attempt: a whole sentence, or the subject in "we rolled back since a restart"."""
    *earlier, sentence = re.split(r"[.;] ", text)
    if is_subject and (
        clauses := re.fullmatch(r"(?i)((?:we|\w+ed) .+?),? (?:because|since|after|when) (.+)", sentence)
    ):
        earlier, sentence = [*earlier, clauses[1]], clauses[2]
    return ". ".join(earlier), sentence


class _Document:
    def __init__(self, text: str) -> None:
        self.title: str | None = None
        self.labels: dict[str, str] = {}
        self.sections: dict[str, list[Block]] = defaultdict(list)
        self._open: list[tuple[int, str]] = [(0, PREAMBLE)]
        for block in blocks_in(text):
            self._take(block)

    def story(self) -> dict[str, Any]:
        """The fields that the sections give."""
        code = (block for name, blocks in self.sections.items() if name not in NO_LOGS for block in blocks)
        told = [*self.notes("details", Kind.PARAGRAPH, Kind.BULLET), *self.notes("evidence", Kind.BULLET)]
        tried = [
            dict(zip(("fix", "outcome", "reason"), row.cells, strict=False)) for row in self._of("tried", Kind.ROW)
        ]
        fixes, in_vain = self._fixes()
        fields = {
            "details": told,
            "logs": [block.text for block in code if block.kind is Kind.CODE],
            "cause": self._gist("cause"),
            "fix": fixes,
            "failed_fixes": [
                *in_vain,
                *(self._failure(note) for note in self._items("failed")),
                *({"fix": row.cells[0], "reason": row.cells[1:2]} for row in self._of("failed", Kind.ROW)),
                *(row for row in tried if re.match(r"(?i)fail|did ?n.t|no (?:effect|help)", row.get("outcome", ""))),
            ],
            "lesson": self._items("lesson"),
        }
        return {name: value for name, value in fields.items() if value}

    def notes(self, section: str, *kinds: Kind) -> list[str]:
        notes = (shorten(redact(block.text), NOTE_LENGTH) for block in self._of(section, *kinds))
        return [note for note in notes if not values.says_nothing(note)]

    def _of(self, section: str, *kinds: Kind) -> list[Block]:
        return [block for block in self.sections.get(section, ()) if block.kind in kinds]

    def _items(self, section: str) -> list[str]:
        return self.notes(section, Kind.BULLET, Kind.STEP) or self.notes(section, Kind.PARAGRAPH)

    def _gist(self, section: str) -> str | None:
        """Its first paragraph or item. One that ends in a colon takes the items that it introduces."""
        blocks = self._of(section, Kind.PARAGRAPH, Kind.BULLET, Kind.STEP)
        if not blocks or values.says_nothing(re.split(r"\.\s", blocks[0].text)[0]):
            return None
        items = "; ".join(self.notes(section, Kind.BULLET, Kind.STEP)) if blocks[0].text.endswith(":") else ""
        return shorten(redact(f"{blocks[0].text} {items}"), NOTE_LENGTH)

    def _fixes(self) -> tuple[list[str], list[dict[str, str]]]:
        """What worked, and what was tried on the way. Bullets are fixes, and a numbered list is the steps of one."""
        (prose, told), (bullets, listed), (steps, numbered) = (
            _sifted([note for note in self.notes("fix", kind) if not note.endswith(":")])
            for kind in (Kind.PARAGRAPH, Kind.BULLET, Kind.STEP)
        )
        fixes = prose[:1] or bullets or [shorten("; ".join(steps or self.notes("fix", Kind.CODE)), NOTE_LENGTH)]
        return [fix.removesuffix(".") for fix in fixes if fix], [*told, *listed, *numbered]

    @staticmethod
    def _failure(note: str) -> dict[str, str]:
        parts = re.split(r": | [\u2013\u2014-]{1,2} |,? but |\. ", note.removesuffix("."), maxsplit=1)
        return dict(zip(("fix", "reason"), parts, strict=False))

    def _take(self, block: Block) -> None:
        if block.kind is Kind.HEADING:
            self._enter(block)
        elif block.kind is Kind.CODE:
            self.sections[self._open[-1][1]].append(block)
        elif block.cells:
            is_pair = len(block.cells) == 2
            if block.kind is Kind.SETTING and block.cells[0].lower() == "title":
                self.title = block.cells[1]
            elif not (is_pair and self._take_label(*block.cells)):
                self.sections[self._open[-1][1]].append(block)
        elif prose := " ".join(self._without_labels(block.text)):
            self.sections[self._open[-1][1]].append(block._replace(text=prose))

    def _enter(self, heading: Block) -> None:
        section = _section_named(heading.text)
        # A title may start as a section does: "Root cause analysis: checkout outage".
        if heading.level == 1 and len(self._open) == 1 and not self.title and (not section or ":" in heading.text):
            self.title = heading.text
            return
        while self._open[-1][0] >= heading.level:
            self._open.pop()
        field = field_named(heading.text)
        self._open.append((heading.level, section or (field if field in LABELLED else None) or self._open[-1][1]))

    def _without_labels(self, text: str) -> Iterator[str]:
        """The lines that are not of the form `Service: checkout`. Those are taken as what they name."""
        section = self._open[-1][1]
        if section in LABELLED:
            self._take_label(section, text)
            return
        story: list[Block] | None = None
        for line in text.split("\n"):
            label = re.fullmatch(_LABEL, line)
            if label and self._take_label(label[1], label[2]):
                story = self.sections.get(_section_named(label[1]) or "") if section == PREAMBLE else None
            elif story:  # a wrapped line
                story[-1] = story[-1]._replace(text=f"{story[-1].text} {line}")
            else:
                yield line

    def _take_label(self, label: str, value: str) -> bool:
        field, section, here = field_named(label), _section_named(label), self._open[-1][1]
        if here in ("other", "failed", "tried", "lesson"):
            return False
        if field in LABELLED:
            if not values.says_nothing(value):
                self.labels.setdefault(field, value.split(",")[0] if field == "service" else value)
        elif section and here == PREAMBLE:
            self.sections[section].append(Block(Kind.PARAGRAPH, value))
        else:
            return here == "details" and (section == "cause" or label_key(label) in ("status", "author", "authors"))
        return True
