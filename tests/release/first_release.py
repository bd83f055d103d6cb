"""Version 0.1.0, as the repository's history has it."""

import io
import re
import subprocess
import tarfile
from functools import cache

from django.conf import settings

COMMIT = "0381f77"
APPS = ("copilot", "dashboards", "mcp_tools", "usage")


def git(*arguments):
    done = subprocess.run(["git", *arguments], cwd=settings.BASE_DIR, capture_output=True)
    assert done.returncode == 0, f"These tests need the whole history: {done.stderr.decode()}"
    return done.stdout


@cache
def _archive():
    return git("archive", COMMIT)


def check_out(folder):
    with tarfile.open(fileobj=io.BytesIO(_archive())) as archive:
        archive.extractall(folder, filter="data")
    return folder


@cache
def files(pattern):
    """The text of each file whose whole path matches."""
    with tarfile.open(fileobj=io.BytesIO(_archive())) as archive:
        found = [one for one in archive if one.isfile() and re.fullmatch(pattern, one.name)]
        return {one.name: archive.extractfile(one).read().decode() for one in found}


def manual():
    return files(r"README\.md|docs/.*\.md")


def examples(language, page=None):
    """The fenced blocks of one page, or of all."""
    text = manual()[f"docs/{page}.md"] if page else "\n".join(manual().values())
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def listed_breaks():
    """What the changelog tells a user of this release to do."""
    changelog = (settings.BASE_DIR / "CHANGELOG.md").read_text()
    return changelog.partition("### Upgrading from 0.1.0")[2].partition("\n## ")[0]
