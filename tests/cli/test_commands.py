import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from derive.cli import run
from derive.cli.solving import SHORT_FORMS

POISSON = "X_i ~ Poisson(lambda)\ndata X = 1, 2, 6\nfind MLE[lambda]\n"
SLIP = "X_i ~ Bernoulli(p)\ncheck Var[mean(X_i)]\n  = Var[sum(X_i)]/n^2\n  = p*(1-p)/n^2\n"


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def derive(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DERIVE_DEBUG", raising=False)
    Path("hw.txt").write_text(POISSON)
    Path("slip.txt").write_text(SLIP)
    return lambda *arguments: Ran(run(arguments), *capsys.readouterr())


def test_json_has_the_contract_s_fields(derive):
    ran = derive("solve", "hw.txt", "--format", "json")
    [answer] = json.loads(ran.out)["answers"]
    assert (ran.status, answer["status"], answer["text"], answer["value"]) == (0, "exact", "mean(x_i)", 3)
    assert answer["steps"][0].keys() >= {"latex", "reason", "verified", "steps"}


def test_a_short_form_is_a_problem_with_one_question(derive):
    ran = derive("var", "X_i ~ Bernoulli(p)", "mean(X_i)", "--at", "n = 10, p = 0.5", "--detail", "answer")
    assert "p(1 − p)/n = 0.025" in ran.out


def test_every_short_form_has_help(derive):
    assert all(question.help[:20] in derive(name, "--help").out for name, question in SHORT_FORMS.items())


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("a.tex", b"\\documentclass"),
        ("a.pdf", b"%PDF"),
        ("a.html", b"<!doctype"),
        ("a.json", b"{"),
        ("a.md", b"$$"),
    ],
)
def test_the_suffix_picks_the_format(derive, name, opening):
    assert derive("solve", "hw.txt", "-o", name).status == 0
    assert Path(name).read_bytes().startswith(opening)


def test_a_fragment_has_no_preamble(derive):
    written = derive("solve", "hw.txt", "--fragment").out
    assert r"\begin{align*}" in written and "document" not in written


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["slove", "hw.txt"], "derive solve"),
        (["solve", "hw1.txt"], "Did you mean hw.txt?"),
        (["solve", "."], "."),
        (["solve", "hw.txt", "-o", "a.docx"], ".pdf"),
        (["solve", "hw.txt", "-o", "missing/a.pdf"], "no folder"),
        (["solve", "hw.txt", "--timeout", "0"], "--timeout"),
        (["solve", "hw.txt", "--timeout", "nan"], "--timeout"),
        (["solve", "hw.txt", "--plot", "a.gif"], ".png"),
        (["mle", "X_i ~ Poison(lambda)"], "Poisson"),
        (["var", "X_i ~ Poisson(lambda)"], "needs T"),
        (["families", "Gama2"], "Did you mean Gamma?"),
        (["examples", "likelyhood"], "Did you mean likelihood?"),
        (["hint", "hw.txt", "--question", "2"], "no question 2"),
        (["check", "absent.tex"], "no file"),
        (["fit", "absent.csv", "y ~ x"], "absent.csv"),
    ],
)
def test_bad_input_exits_2_with_a_message(derive, arguments, said):
    ran = derive(*arguments)
    assert (ran.status, ran.out) == (2, "")
    assert said in ran.err


def test_an_input_is_never_overwritten(derive):
    Path("counts.txt").write_text("x\n1\n2\n")
    Path("model.txt").write_text("X_i ~ Poisson(lambda)\ndata counts.txt\nfind MLE")
    os.link("hw.txt", "alias.txt")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    attempts = [
        ("solve", "hw.txt", "hw.txt"),
        ("solve", "hw.txt", "alias.txt"),
        ("solve", "model.txt", "counts.txt"),
    ]
    for command, source, target in [*attempts, ("check", "slip.txt", "slip.txt")]:
        ran = derive(command, source, "-o", target)
        assert ran.status == 2 and "is an input" in ran.err
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


def test_a_failed_write_leaves_the_old_file_whole(derive, monkeypatch):
    Path("old.md").write_text("old")

    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    assert derive("solve", "hw.txt", "-o", "old.md").status == 2
    assert Path("old.md").read_text() == "old"
    assert sorted(os.listdir()) == ["hw.txt", "old.md", "slip.txt"]


@pytest.mark.parametrize(("trouble", "status"), [(KeyboardInterrupt, 130), (ZeroDivisionError, 3)])
def test_nothing_gives_a_traceback(derive, monkeypatch, trouble, status):
    def fail(*arguments):
        raise trouble

    monkeypatch.setattr("derive.engine.solve_text", fail)
    ran = derive("solve", "hw.txt")
    assert ran.status == status and ran.err.strip() and "Traceback" not in ran.err


def test_a_question_out_of_time_exits_3(derive):
    ran = derive("mle", "X_i ~ Weibull(k, b)", "--timeout", "0.0001", "--format", "json")
    assert (ran.status, json.loads(ran.out)["answers"][0]["status"]) == (3, "unsolved")


def test_plots_go_in_a_file_or_beside_the_document(derive):
    derive("solve", "hw.txt", "--plot", "curve.svg")
    derive("solve", "hw.txt", "-o", "a.md", "--plot")
    assert "<svg" in Path("curve.svg").read_text(encoding="utf-8")
    assert "(a-plot.png)" in Path("a.md").read_text(encoding="utf-8")
    assert Path("a-plot.png").read_bytes().startswith(b"\x89PNG")


def test_ascii_output_is_ascii(derive):
    written = derive("solve", "hw.txt", "--ascii").out
    assert written.isascii() and "hat(lambda) = mean(x_i)" in written


@pytest.mark.parametrize(("setting", "coloured"), [("", True), ("1", False)])
def test_no_color_is_obeyed(derive, monkeypatch, setting, coloured):
    monkeypatch.setenv("NO_COLOR", setting)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert ("\x1b[" in derive("families", "Beta").out) == coloured


def test_a_wrong_line_is_named_as_editors_expect(derive):
    ran = derive("check", "slip.txt")
    assert ran.status == 1
    assert ran.out.startswith("slip.txt:4:3: wrong\n")


def test_one_claim_is_checked(derive):
    assert derive("check", "E[X^2] = Var[X] + E[X]^2").status == 0
    assert derive("check", "E[X^2] = E[X]^2").status == 1
    assert derive("check", "-log(2) = log(1/2)").status == 0


def test_a_marked_up_report_has_the_hint_beside_the_slip(derive):
    derive("check", "slip.txt", "-o", "marked.html")
    page = Path("marked.html").read_text(encoding="utf-8")
    assert (
        page.index("line 3: correct") < page.index("line 4: wrong") < page.index('<details class="part-bad"')
    )


def test_a_folder_goes_on_past_a_bad_file_and_its_sheet_holds_no_formula(derive):
    Path("=1+1").mkdir()
    Path("=1+1/ann.txt").write_text("check -a - a = -2*a")
    Path("=1+1/bob.tex").write_bytes(b"\xff\xfe\x00\x81")
    Path("=1+1/cy.txt").write_text(SLIP)
    ran = derive("check", "=1+1", "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(ran.out)))
    assert ran.status == 1
    assert [row["verdict"] for row in rows if row["verdict"] != "given"] == [
        "correct",
        "unreadable",
        "correct",
        "wrong",
    ]
    assert not any(cell.startswith(("=", "-", "+", "@")) for row in rows for cell in row.values())


def test_fit_prints_the_contract_s_json(derive):
    Path("d.csv").write_text("x,y\n1,2\n2,3\n3,7\n")
    fitted = json.loads(derive("fit", "d.csv", "y ~ x", "--format", "json").out)
    assert [(each["term"], round(each["estimate"], 9)) for each in fitted["coefficients"]] == [
        ("1", -1),
        ("x", 2.5),
    ]


def test_recommend_names_the_unrated_item(derive):
    cells = [f"u{user},i{item},{user * item}" for user in range(1, 5) for item in range(1, 5)]
    Path("r.csv").write_text("\n".join(["user,item,rating", *cells[:-1]]))
    ran = derive("recommend", "r.csv", "--rank", "1", "--penalty", "0.01", "--format", "json")
    assert [(each["user"], each["item"]) for each in json.loads(ran.out)["recommendations"]] == [("u4", "i4")]


def test_an_example_is_listed_shown_and_run(derive):
    assert "ML-1 " in derive("examples").out
    assert derive("examples", "ml-1").out.startswith("# ML-1:")
    assert "Every step checked" in derive("examples", "ML-1", "--run").out


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8", **options)


def test_standard_input_is_read_and_a_pipe_gets_utf_8():
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = python("-m", "derive", "solve", "-", input=POISSON.replace("lambda", "λ"), env=environment)
    assert done.returncode == 0 and "λ̂ = x̄ = 3" in done.stdout


def test_the_shell_completes_commands():
    environment = {
        **os.environ,
        "_DERIVE_COMPLETE": "bash_complete",
        "COMP_WORDS": "derive fi",
        "COMP_CWORD": "1",
    }
    assert python("-m", "derive", env=environment).stdout.split() == ["plain,fit", "plain,fisher"]


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        (["--help"], "sympy numpy"),
        (["mle", "X_i ~ Normal(mu, sigma^2)"], "scipy matplotlib rich flask typst pylatexenc"),
    ],
)
def test_heavy_libraries_wait_until_they_are_used(arguments, heavy):
    code = f"import sys; from derive.cli import run; assert run({arguments}) == 0; print(*sys.modules, file=sys.stderr)"
    assert not set(heavy.split()) & set(python("-c", code, check=True).stderr.split())
