"""The guide's own commands and files."""

import re
import textwrap
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "docs/guide"


def blocks(link: str) -> list[str]:
    """The code blocks under a heading, which is named as in `nats.md#Set up the server`."""
    page, heading = link.split("#")
    sections = re.split(r"^#{2,} ", (GUIDE / page).read_text(), flags=re.MULTILINE)
    [section] = [text for text in sections if text.removeprefix("# ").startswith(f"{heading}\n")]
    found = re.findall(r"```\w+\n(.*?) *```", section, flags=re.DOTALL)
    assert found, f"{link} has no steps"
    return [textwrap.dedent(block) for block in found]


def command(link: str, word: str) -> str:
    """The one line of a heading's blocks that has this word."""
    [line] = [line for block in blocks(link) for line in block.splitlines() if word in line]
    return line.removeprefix("$ ")
