"""Every `sh` and `python` block in the manual runs, and every link in it leads somewhere."""

import re
import shutil

import pytest

from support import EXAMPLES, ROOT, run_script

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OUTPUT = re.compile(r"^```text\n(.*?)^```", re.MULTILINE | re.DOTALL)


def as_one_program(page):
    """The page's blocks in order. Python blocks share their variables."""
    lines = ["import subprocess as _shell"]
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        shell = f"_shell.run(['bash', '-euo', 'pipefail', '-c', {code!r}], check=True)"
        lines.append(code if language == "python" else shell)
    return "\n".join(lines)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_pages_examples_run(page, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    done = run_script(["python", "-c", as_one_program(page)], tmp_path)
    if page.name == "tutorial.md":
        printed = " ".join((done.stdout + done.stderr).split())
        shown = "".join(OUTPUT.findall(page.read_text("utf-8"))).splitlines()
        assert shown
        assert [line for line in shown if " ".join(line.split()) not in printed] == []


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_the_example_scripts_run(script, tmp_path):
    assert run_script(["python", script], tmp_path).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{target}#{anchor}"
