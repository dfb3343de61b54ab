"""Small pieces of wording, and the escaping that keeps a stranger's text from acting as markup."""

import re
import textwrap

from ..corpus.finding import Finding

# What a terminal would obey, what XML forbids, and what reorders the text around it.
_UNPRINTABLE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_EXPLAINED_LIMIT = 6000


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def clipped(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n... and {plural(len(text) - limit, 'more character')}"


def explain(finding: Finding) -> str:
    """A finding as plain text: what is wrong, the repro, and the difference."""
    symptom, case = finding.symptom, finding.case
    options = " ".join((case.target, *case.flags)).strip()
    repro = "Reduced repro" if finding.reduced else "Source"
    parts = (
        f"{symptom.kind}: {one_line(finding.cause.title)} [{finding.id}]",
        f"{repro}{f' ({options})' if options else ''}:",
        textwrap.indent(clipped(case.source.rstrip(), _EXPLAINED_LIMIT), "    "),
        "Difference:",
        textwrap.indent(clipped(symptom.detail or symptom.signature, _EXPLAINED_LIMIT), "    "),
    )
    return printable("\n".join(parts))


def web_link(link: str) -> str:
    """The link if it is safe to click, else nothing."""
    return link if re.fullmatch(r"https?://[^\s<>\"|\\]+", link) else ""


def markdown_text(text: str) -> str:
    # An @ would notify whoever has that name, and IR is full of them.
    return re.sub(r"[\\`*_\[\]<>|&~#!$]", r"\\\g<0>", one_line(text)).replace("@", "@&#8203;")


def markdown_block(text: str, language: str = "") -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{printable(text).rstrip()}\n{fence}"
