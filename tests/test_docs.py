"""Every example in the README and the docs runs."""

import re
from pathlib import Path

import pytest

from derive import check, solve
from derive.cli import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


def examples(language):
    return [
        pytest.param(text, id=f"{page.stem}-{k}")
        for page in PAGES
        for k, text in enumerate(blocks(page, language))
    ]


@pytest.mark.parametrize("text", examples("derive"))
def test_problem_is_answered(text):
    for answer in solve(text, timeout=120):
        assert answer.status != "unsolved", answer.reason


@pytest.mark.parametrize("text", examples("derive-check"))
def test_document_is_decided(text):
    links = check(text)
    assert links
    assert "undecided" not in {link.verdict for link in links}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem
)
def test_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert len(names) > 1


def test_readme_shows_the_real_output(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    command, shown = blocks(ROOT / "README.md", "console")[0].split("\n", 1)
    run(["mle", command.split('"')[1]])
    assert capsys.readouterr().out.split() == shown.split()
