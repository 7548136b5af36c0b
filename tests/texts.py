"""Texts that mean something to one of the formats, template engines or shells on their way."""

import random

from hypothesis import strategies as st

PIECES = [
    *"%$#!;=:,*?|`~-\"'\\<>&()[]{} \n\taé李😀\u00a0",
    *("{{ 7*7 }}", "{% raw %}", "{#", "#jinja2:", "${x}", "${env.HOME}", "$HOME", "$$", "$(id)", "%n", "%(here)s"),
    *("]]>", "<!--", "&amp;", "</title>", "\\n", "\\u0041", "'; --", '" -x', "(cn=*)", "true", "null", "007", "[1]"),
]

TEXT = st.lists(st.sampled_from(PIECES) | st.characters(exclude_categories=["C", "Zl", "Zp"]), max_size=12).map("".join)


def sample(count, *, one_line=False):
    """For a reader that is too slow to start once for each text. Every piece begins one text, and ends one."""
    pieces, draw = [piece for piece in PIECES if not one_line or piece.isprintable()], random.Random(0)
    ends = draw.sample(pieces, len(pieces))
    return [
        "".join([pieces[n % len(pieces)], *draw.choices(pieces, k=draw.randrange(7)), ends[n % len(pieces)]])
        for n in range(count)
    ]
