"""Every example in the README, the docs and the help runs."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from derive import check, solve
from derive.cli import run
from derive.cli.commands import derive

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


@pytest.mark.parametrize("text", examples("derive-hint"))
def test_hint_follows_the_work(text, tmp_path, capsys):
    (tmp_path / "hw.txt").write_text(text, "utf-8")
    assert run(["hint", str(tmp_path / "hw.txt")]) == 0
    assert "Hint" in capsys.readouterr().out


@pytest.mark.parametrize("cell", examples("ipython"))
def test_notebook_cell_runs(cell):
    shell = pytest.importorskip("IPython.core.interactiveshell").InteractiveShell.instance()
    shell.run_cell("%load_ext derive").raise_error()
    shell.run_cell(cell).raise_error()
    assert {answer.status for answer in shell.user_ns["derived"]} == {"exact"}


def shell_lines():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    for command in (derive, *derive.commands.values()):
        lines += re.findall(r"^(?: +|Example: )(derive .*)", command.epilog or "", re.M)
    return list(dict.fromkeys(tuple(shlex.split(line, comments=True)) for line in lines))


@pytest.fixture
def homework(tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    size, noise, two = random.uniform(1, 3, 30), random.normal(size=30), ["a", "b"] * 15
    yes = random.integers(2, size=30)
    cars = {"mpg": 30 - size + noise, "weight": size, "power": random.uniform(1, 3, 30)}
    tables = {
        "heights.csv": {"x": size},
        "cars.csv": cars,
        "houses.csv": {"price": size + noise, "size": size, "town": two, "sold": yes},
        "ratings.csv": {"user": np.arange(25) // 5, "item": np.arange(25) % 5, "rating": size[:25]},
    }
    pandas = pytest.importorskip("pandas")
    for name, columns in tables.items():
        pandas.DataFrame(columns).to_csv(name, index=False)
    pandas.DataFrame({"cured": yes, "dose": size, "sex": two}).to_excel("trial.xlsx", index=False)
    Path("hw3.txt").write_text("X_i ~ Poisson(lambda)\nfind Var[mean(X_i)]\nfind MLE\n")
    Path("submissions").mkdir()
    for name in ("hw3.tex", "attempt.tex", "submissions/a.tex"):
        Path(name).write_text("$E[2X] = 2E[X]$")


@pytest.mark.parametrize("words", [each for each in shell_lines() if each[0] == "derive"], ids=" ".join)
def test_command_runs(words, homework, capsys):
    arguments = list(words[1 : words.index(">") if ">" in words else None])
    if arguments[:2] == ["examples", "-o"]:
        # The whole book is typeset by the test of the example pages.
        arguments.insert(1, "ML-3")
    assert run(arguments) == 0, capsys.readouterr().err
    if "-o" in arguments:
        assert Path(arguments[arguments.index("-o") + 1]).stat().st_size
    else:
        assert capsys.readouterr().out


def test_no_example_goes_unrun():
    """Only installing, testing, the benchmarks and the architecture's fragments of source are left out."""
    for page in PAGES:
        languages = set(re.findall(r"^```(.*)\n(?s:.*?)^```$", page.read_text("utf-8"), re.M))
        spared = {"README": {"console"}, "architecture": {"text"}}.get(page.stem, set())
        assert languages - spared <= {"derive", "derive-check", "derive-hint", "python", "ipython", "sh"}, (
            page
        )
    others = {
        words[:3] if words[0] == "python3" else words[:2] for words in shell_lines() if words[0] != "derive"
    }
    assert others <= {("python3", "-m", "venv"), ("python", "tests/benchmarks")}


def test_readme_shows_the_real_output(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    command, shown = blocks(ROOT / "README.md", "console")[0].split("\n", 1)
    run(["mle", command.split('"')[1]])
    assert capsys.readouterr().out.split() == shown.split()
