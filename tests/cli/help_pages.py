"""Reads what `keyline help` prints."""

import functools
import re
import subprocess
import textwrap

from cli.runner import BINARY


@functools.cache
def help_text(*topic):
    return subprocess.check_output([BINARY, "help", "--", *topic] if topic else [BINARY, "help"], text=True)


def terms(text):
    """The names in a list of terms and their meanings."""
    return re.findall(r"^  (\S+(?: \S+)*)", text, re.MULTILINE)


def listed(chapter):
    return terms(re.search(rf"^{chapter}: .*?\n\n(.*?)\n\n", help_text(chapter), re.MULTILINE | re.DOTALL)[1])


def page(name, kind):
    """The sections of one page, by their titles."""
    pages = re.split(r"^(\S.*?) \(([a-z ]+)\): .*\n", help_text(name), flags=re.MULTILINE)
    text = dict(zip(pages[2::3], pages[3::3], strict=True))[kind]
    return dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", text, re.MULTILINE))


def verbatim(section):
    return textwrap.dedent(section)
