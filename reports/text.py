"""Small pieces of wording, and the escaping that keeps a stranger's text from acting as markup."""

import re

# What a terminal would obey, what XML forbids, and what reorders the text around it.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff\ufffe\uffff]")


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
