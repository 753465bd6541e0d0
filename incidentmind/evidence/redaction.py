"""Masking of secrets and removal of terminal control codes. Every text passes through here on its way in."""

import re
from functools import cache
from typing import NamedTuple

MASK = "<redacted>"


class Secret(NamedTuple):
    """One kind of secret. Its pattern's group `secret` is masked, and it runs only on text that holds a cue."""

    name: str
    cues: tuple[str, ...]
    pattern: str
    sample: str  # holds SAMPLE_VALUE, which a test checks is gone


SAMPLE_VALUE = "s4mple0value0s4mple0value0s4mple0val"

_NAME = (
    r"(?i:pass(?:word|wd|phrase)|(?<![a-z])(?:pwd|pass)|secret|token|credentials?|signature|(?<![a-z])sig"
    r"|(?:api|access|account|private|secret|routing|integration|signing|encryption|license|master|auth|app)[_.-]?key"
    r"|session[_-]?id|sessid)"
)
_NAME_CUES = ("pass", "pwd", "secret", "token", "credential", "sig", "key", "sess")
_QUOTED = r"""(?P<quote>\\{0,3}["'])(?P<secret>(?:(?!(?P=quote))(?:\\.|[^\n])){1,4096}+)"""
# After "token:" a sentence often goes on. A lower-case word that is followed by another is prose.
_PROSE = (
    r"(?:[a-z]{1,16}[ :] ?[a-zA-Z\"']"
    r"|(?i:true|false|null|none|nil|yes|no|expired|invalid|missing|required|unauthorized|forbidden|EOF)(?![\w-]))"
)
# The name of an error or an event, and its message: `ExpiredToken: The provided token has expired`.
_AFTER_ERROR_NAME = (
    r"(?:(?<=[a-z]Secret)|(?<=[a-z]Token)|(?<=[a-z]Credentials)|(?<=[a-z]Signature)): [A-Z][a-z]{1,15} [a-zA-Z]"
)

SECRETS = (
    Secret(
        "private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY[A-Z ]{0,8}-----(?P<secret>(?:[^-]|-(?!----))++)",
        f"-----BEGIN RSA PRIVATE KEY-----\n{SAMPLE_VALUE}\n-----END RSA PRIVATE KEY-----",
    ),
    Secret(
        "line of a key's body",
        ("",),
        r"(?<!\S)(?=[\w+/]{0,75}[A-Z])(?=[\w+/]{0,75}\d)(?!/)(?P<secret>[A-Za-z0-9+/]{60,76}+={0,2})(?!\S)",
        f"MIIE{SAMPLE_VALUE}AQEFAASCBKcwggSjAgEAAoIB",
    ),
    Secret(
        "password in a URL",
        ("://",),
        r"://[^\s:/@\"']{0,256}+:(?!\d{1,5}[/?#,])(?P<secret>[^\s\"']{1,512})@(?=[\w\[])",
        f"postgres://app:{SAMPLE_VALUE}@db:5432/shop",
    ),
    Secret(
        "password in a Go DSN",
        ("@tcp(", "@unix("),
        r"(?<![^\s\"'=])[\w.-]{1,64}+:(?P<secret>\S{1,256}?)@(?:tcp|unix)\(",
        f"app:{SAMPLE_VALUE}@tcp(db:3306)/shop",
    ),
    Secret(
        "key as a URL's user",
        ("://",),
        r"://(?P<secret>[\w-]{24,256}+)@",
        f"https://{SAMPLE_VALUE}@errors.example.com/42",
    ),
    Secret(
        "webhook address",
        ("hook",),
        r"(?:hooks\.slack\.com/\w{1,16}|/api/webhooks|webhook\.office\.com/\w{1,16})/(?P<secret>[\w/@-]++)",
        f"https://hooks.slack.com/services/T0/B0/{SAMPLE_VALUE}",
    ),
    Secret(
        "authorization header",
        ("authorization",),
        r"""(?i:authorization)\\?["']?\s{0,4}[:=]\s{0,4}\[?\\?["']?(?:[A-Z][A-Za-z]{2,10} |bearer |basic |token )?+"""
        rf"(?!{_PROSE})(?P<secret>[\w.~+/=:-]{{6,}}+)",
        f"Authorization: Basic {SAMPLE_VALUE}",
    ),
    Secret(
        "bearer token",
        ("bearer ",),
        r"\b(?i:bearer) (?![a-z]{1,16}(?![\w.~+/=-]))(?P<secret>[\w.~+/=-]{8,}+)",
        f"sent Bearer {SAMPLE_VALUE}",
    ),
    Secret(
        "cookie",
        ("cookie",),
        r"""(?i:cookie)\\?["']?[:=] ?\\?["']?(?P<secret>[\w.-]{1,64}+=[^\s;"']*+(?:; ?[\w.-]{1,64}+=[^\s;"']*+)*+)""",
        f"Cookie: theme=dark; sid={SAMPLE_VALUE}",
    ),
    Secret(
        "JSON web token",
        ("eyj",),
        r"(?<![\w-])(?P<secret>eyJ[\w-]{6,}+\.[\w-]{6,}+\.[\w-]*+)",
        f"got eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{SAMPLE_VALUE}",
    ),
    Secret(
        "vendor token",
        ("_", "-", "akia", "asia", "aiza", "sg.", "hvs."),
        r"(?<![\w-])(?P<secret>(?:A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}|(?:gh[pousr]|gsk|hf|npm|[sr]k_live|[sr]k_test|whsec)"
        r"_[A-Za-z0-9]{16}|(?:github_pat_|glpat-|glsa_|xox[abprs]-|sk-|SG\.|hvs\.)[\w-]{20})[\w.-]*+)",
        f"clone refused for ghp_{SAMPLE_VALUE}",
    ),
    Secret(
        "quoted value of a secret's name",
        _NAME_CUES,
        rf"""{_NAME}\\{{0,3}}["']?[ \t]{{0,40}}+(?:=>|[:=])[ \t]{{0,40}}+{_QUOTED}""",
        f'{{"client_secret": "two words {SAMPLE_VALUE}"}}',
    ),
    Secret(
        "bare value of a secret's name",
        _NAME_CUES,
        rf"""{_NAME}(?!{_AFTER_ERROR_NAME})\\{{0,3}}["']?(?:=|[ \t]{{0,40}}+[:=][ \t]{{0,40}}+(?!{_PROSE}))"""
        r"""(?![\\"'{\[<>=:])(?!(?i:true|false|null)\b)(?P<secret>(?:[^\s"'&;,]|[&;,](?![\w.-]{1,40}=|\s|["']|$))++)""",
        f"user=app password={SAMPLE_VALUE} host=db",
    ),
    Secret(
        "command flag",
        ("--",),
        rf"""--(?<![\w-]--)[\w-]{{0,32}}?{_NAME} (?!-)(?P<secret>"[^"\n]{{1,256}}+"|'[^'\n]{{1,256}}+'|\S++)""",
        f"dump --password {SAMPLE_VALUE} --all",
    ),
    Secret(
        "client's short flag",
        ("mysql", "redis-cli", "curl", "sshpass"),
        r"(?:mysql\w{0,8} [^\n]{0,200}?(?<= )-p|redis-cli [^\n]{0,200}?(?<= )-a |sshpass -p ?"
        r"|curl [^\n]{0,200}?(?<= )(?:-u|--user) [^\s:]{1,64}+:)(?P<secret>\S++)",
        f"mysql -u root -p{SAMPLE_VALUE} shop",
    ),
    Secret(
        "password in SQL",
        ("password '", "identified by"),
        r"(?i:password|identified by) '(?P<secret>[^'\n]{1,256}+)'",
        f"ALTER ROLE app PASSWORD '{SAMPLE_VALUE}'",
    ),
    Secret(
        "XML element",
        ("</",),
        rf"{_NAME}>(?P<secret>[^<\n]{{1,512}}+)</",
        f"<password>{SAMPLE_VALUE}</password>",
    ),
    Secret(
        "password in prose",
        ("password", "passphrase"),
        r"(?i:password|passphrase) (?:is |was |to )?+(?=[^\s\d]{0,64}+\d)"
        r"(?=[^\sa-zA-Z]{0,64}+[a-zA-Z])(?P<secret>\S{6,}+)",
        f"changed the password to {SAMPLE_VALUE}",
    ),
)

_ESCAPE_CODES = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2048}+(?:\x07|\x1b\\))")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_compiled = cache(re.compile)


def plain(text: str) -> str:
    """The text without anything that a terminal would act on. Newlines and tabs stay."""
    return text if text.isprintable() else _CONTROLS.sub("", _ESCAPE_CODES.sub("", text))


def redact(text: str) -> str:
    """The text, plain and with its secrets masked. Mask before cutting a text short: half a secret has no shape."""
    text = plain(text)
    lowered = text.lower()
    for secret in SECRETS:
        for cue in secret.cues:
            if cue in lowered:
                text = _compiled(secret.pattern).sub(_mask, text)
                break
    return text


def redact_value(name: str, value: str) -> str:
    """A label's or a field's value, masked whole where its name says that it is a secret."""
    return MASK if _compiled(rf"(?:{_NAME}|(?i:authorization|cookie))$").search(name) else redact(value)


def _mask(match: re.Match[str]) -> str:
    start, end = match.span("secret")
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]
