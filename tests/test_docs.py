"""The manual names everything, links to what exists, and its commands work."""

import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from footfall.cli import main
from footfall.collect.wire import Beacon
from footfall.hit import Reason
from footfall.settings import PREFIX, Settings
from footfall.sites import Site

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("README*.md"), ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def commands(group, prefix="footfall"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}"


def code(value):
    return f"`{value}`" if value else ""


def test_every_setting_is_documented_as_declared():
    rows = [
        f"| `{PREFIX}{field.name.upper()}` | {code(field.default)} | {meta.description} |"
        for field in msgspec.structs.fields(Settings)
        for meta in get_args(field.type)[1:]
    ]
    assert "\n".join(rows) in (ROOT / "docs/settings.md").read_text()
    assert set(re.findall(r"FOOTFALL_([A-Z_]*[A-Z])\b", MANUAL)) == set(
        map(str.upper, Settings.__struct_fields__)
    )


def test_every_field_and_refusal_is_documented():
    page = (ROOT / "docs/hits.md").read_text()
    assert [name for name in (*Beacon.__struct_fields__, *Reason) if f"`{name}`" not in page] == []


def test_every_site_rule_and_command_is_documented():
    rules = set(Site.__struct_fields__) - {"key"}
    assert [name for name in (*rules, *commands(main)) if name not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings}


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_each_readme_lists_every_page(readme):
    text = (ROOT / readme).read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in text] == []


def test_the_examples_of_the_readme_and_of_sending_hits_run(server):
    scripts = [
        script.replace(".venv/bin/footfall", f"{sys.executable} -m footfall")
        for name in ("README.md", "docs/hits.md")
        for script in re.findall(r"```sh\n(.*?)```", (ROOT / name).read_text(), re.DOTALL)
        if not re.search("^(make|pip) ", script, re.MULTILINE)
    ]
    env = server.env | {"FOOTFALL": server.url, "SITE": server.add_site()}
    said = subprocess.run(
        ["sh", "-ec", "".join(scripts)], env=env, capture_output=True, text=True, check=True
    )
    assert "HTTP/1.1 204" in said.stdout
    assert re.search(r"<script async.*CN-GD", said.stdout, re.DOTALL)
