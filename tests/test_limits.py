"""Each row of docs/limits.md, met through the real command under a cap on memory and time."""

import io
import os
import re
import signal
import subprocess
import sys
import time
import zipfile
from base64 import b64encode
from pathlib import Path
from typing import NamedTuple

import pytest

pytest.importorskip("resource")
from tests.capped import cap, capped, command, command_with_less_time, post  # noqa: E402

COMMAND = [sys.executable, "-m", "derive"]
PAGE = (Path(__file__).parents[1] / "docs" / "limits.md").read_text("utf-8")
ROWS = dict(re.findall(r"^\|[^|]*\| ([^|]+) \| ([^|]*\d[^|]*) \|", PAGE, re.MULTILINE))
ENDLESS = "g(x) = binomial(2*x, x); find g(10^12)"
REFUSED, UNSOLVED = 2, 3


def derive(*arguments, text=""):
    return capped(command, [str(each) for each in arguments], text)


class Trial(NamedTuple):
    """The row's limit must hold the `figure`, and the output must `say` it."""

    row: str
    figure: str
    arguments: tuple
    status: int = REFUSED
    say: str = ""


def typed(row, figure, text, status=REFUSED, say="", verb="solve"):
    return Trial(row, figure, (verb, lambda: text() if callable(text) else text), status, say)


def csv(*columns):
    return lambda: "\n".join(",".join(map(str, row)) for row in zip(*columns, strict=True))


def fitted(row, figure, table, *arguments, verb="fit"):
    return Trial(row, figure, (verb, ("table.csv", table), *arguments))


def workbook(states_its_size):
    book, file = pytest.importorskip("openpyxl").Workbook(write_only=not states_its_size), io.BytesIO()
    sheet = book.create_sheet()
    for row in (["x", "y"], [1, 2], *[[]] * 50_000, [None] * 16_000 + ["stray"]):
        sheet.append(row)
    book.save(file)
    return file.getvalue()


def swollen_workbook():
    """It states a size for its sheet that it does not hold."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.filelist[0].file_size = 500 * 10**6 + 1
    return file.getvalue()


def document(preamble, formula):
    return rf"\documentclass{{article}}{preamble}\begin{{document}}${formula}$\end{{document}}"


def macros(depth, body):
    """Each is the body with the one before it, and the last is used."""
    names = ["\\" + "m" * (k + 1) for k in range(depth)]
    lines = [
        rf"\def{name}{{{body.format(inner)}}}" for name, inner in zip(names, ["0", *names], strict=False)
    ]
    return document("".join(lines), f"{names[-1]} = 0")


LINE = csv(["x", 1, 2, 3], ["y", 2, 3, 7])
WIDE = [[f"c{k}", 1, 2] for k in range(10_001)]
LEVELS = csv(
    ["y", *range(41_000)],
    *([name, *(k % size for k in range(41_000))] for name, size in zip("abc", (70, 71, 501), strict=True)),
)
RATINGS = csv(["user", *range(10_000)], ["item", *range(10_000)], ["rating", *[1] * 10_000])
POWERS = "*".join(f"sum(X_i^{k})" for k in range(1, 10))

# fmt: off
TRIALS = [
    Trial("a problem file", "5 MB", ("solve", ("big.txt", 5 * 10**6 + 1))),
    typed("a problem from standard input or Python", "20,000,000", lambda: " " * 20_000_001),
    typed("statements in a file", "5,000", "a > 0\n" * 5001),
    typed("one formula", "20,000", "find " + "x + " * 5000 + "x"),
    typed("nesting", "200", "find " + "(" * 201 + "x" + ")" * 201),
    typed("nesting", "200", "find " + "x^" * 5000 + "x"),
    typed("a numeral's length", "400", "find 1e401"),
    typed("an exponent", "100,000", "find x^100001"),
    typed("a power of numbers", "4,000", "find 9^9^9^9"),
    typed("a number in `factorial`", "100,000", "find factorial(100001)"),
    typed("a number in `factorial`", "100,000", "X ~ Binomial(10^9, 1/2); find E[X]"),
    typed("a number in `factorial`", "100,000", "X ~ Gamma(10^12, 1); find E[X]"),
    *(
        typed("an exact power or factorial", "1,000,000", text, UNSOLVED, "too many digits")
        for text in (
            "g(x) = 3^x; find g(10^12)",
            "g(x) = factorial(x); find g(10^12)",
            "g(x) = Gamma(x + 1/2); find g(10^12)",
            "find exp(10^12*log(3))",
            "find sum(2^k, k = 1..10^12)",
        )
    ),
    typed("an exact number under a root", "2,000", "find sqrt(factorial(20000) + 1)", UNSOLVED, "too many digits"),
    typed("a final value", "1.8e308", "find exp(x); at x = 710", UNSOLVED, "too large"),
    typed("the order of a derivative", "20", "find diff(exp(x), x, 21)"),
    typed("items that", "200", "X ~ Categorical(p_1, ..., p_201); find E[X]"),
    typed("a power of a matrix", "8", "A matrix(n, n); find A^9", UNSOLVED),
    typed("named events", "12", "".join(f"P(A_{k}) = 0.5\n" for k in range(13)) + "find P(A_1)"),
    typed("outcomes listed", "8,000", "X_i ~ DiscreteUniform(1, 6); find P(X_1*X_2*X_3 < X_4*X_5*X_6)", UNSOLVED),
    typed("sums in a product", "8", f"X_i ~ Normal(mu, 1); find E[{POWERS}]", UNSOLVED),
    typed("observations typed", "20,000,000", "X_i ~ Bernoulli(p); data X = 1: 20000000, 0: 1; find MLE"),
    fitted("a CSV, TSV or xlsx file", "500 MB", 500 * 10**6 + 1, "y ~ x"),
    fitted("a CSV, TSV or xlsx file", "10,000", csv(*WIDE), "c1 ~ c2"),
    fitted("a CSV, TSV or xlsx file", "50", lambda: "\n" * 50 + LINE(), "y ~ x"),
    Trial("a workbook's sheet", "30,000,000", ("fit", ("far.xlsx", lambda: workbook(True)), "y ~ x")),
    Trial("a workbook's sheet", "30,000,000", ("fit", ("far.xlsx", lambda: workbook(False)), "y ~ x")),
    Trial("a workbook's sheet", "500 MB", ("fit", ("big.xlsx", swollen_workbook), "y ~ x")),
    fitted("a model formula", "100,000", LINE, "y ~ x" + " + x" * 25_000),
    fitted("levels of a category", "500", LEVELS, "y ~ factor(c)"),
    fitted("the design", "5,000", csv(*WIDE[:5002]), "c0 ~ ."),
    fitted("the design", "200,000,000", LEVELS, "y ~ factor(a):factor(b)"),
    fitted("a column's length", "1e100", LINE, "y ~ 1e100*x"),
    fitted("a column's length", "1e-100", LINE, "y ~ 1e-101*x"),
    fitted("folds; rounds", "1,000", LINE, "y ~ x", "--folds", 1001),
    fitted("folds; rounds", "10,000", LINE, "y ~ x", "--model", "adaboost", "--rounds", 10_001),
    fitted("the rank of", "100", RATINGS, "--rank", 101, verb="recommend"),
    fitted("the rank of", "100,000,000", RATINGS, "--rank", 100, verb="recommend")._replace(say="at most 99"),
    typed("a document to check", "2,000,000", lambda: "x = x\n" * 400_000, verb="check"),
    typed("a document to check", "20,000", "check x = x = x = x = x = x\n" * 4001, verb="check"),
    typed("a macro's expansion", "30", macros(32, "{}"), UNSOLVED, verb="check"),
    typed("a macro's expansion", "20,000", macros(25, "{0} + {0}"), UNSOLVED, verb="check"),
    Trial("a question", "86,400", ("solve", "find 1", "--timeout", 86_401)),
]
# fmt: on
TRIED_APART = ["a file of macros", "the text", "uploaded data", "reading a model"]


def test_every_row_is_tried():
    tried = (*(trial.row for trial in TRIALS), *TRIED_APART)
    assert len(ROWS) > 30
    assert [row for row in ROWS if not row.startswith(tried)] == []


def written(folder, name, content):
    """A number is the size of a file of zeros, which takes no room."""
    with (folder / name).open("wb") as file:
        if isinstance(content, int):
            file.truncate(content)
        else:
            file.write(made.encode() if isinstance(made := content(), str) else made)
    return folder / name


@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: f"{trial.row}-{trial.figure}")
def test_input_past_a_limit_meets_the_documented_figure(trial, tmp_path):
    verb, source, *rest = trial.arguments
    name = written(tmp_path, *source) if isinstance(source, tuple) else "-" if callable(source) else source
    done = derive(verb, name, *rest, text=source() if callable(source) else "")
    assert done.status == trial.status
    assert f" {trial.say or trial.figure}" in " ".join((done.err or done.out).split())
    assert len(done.err) < 1000
    assert any(row.startswith(trial.row) and trial.figure in limit for row, limit in ROWS.items())


def test_input_on_the_limits_is_answered():
    questions = ["(" * 199 + "x" + ")" * 199, "x^100000", "1e400/1e399", "d^20/dx^20 exp(x)"]
    assert derive("solve", "-", text="\n".join(f"find {each}" for each in questions)).status == 0
    assert derive("check", "-", text=macros(29, "{}")).status == 0


@pytest.mark.parametrize(("padding", "status"), [(0, 0), (10**6, UNSOLVED)])
def test_a_long_file_of_macros_is_not_read(tmp_path, padding, status):
    (tmp_path / "own.tex").write_text(r"\newcommand{\twice}[1]{2#1}" + " " * padding)
    (tmp_path / "hw.tex").write_text(document(r"\input{own}", r"\twice{3 \cdot 1} + 0 = 22 + 1"))
    assert derive("check", tmp_path / "hw.tex").status == status


def test_the_local_page_refuses_what_is_too_large():
    def upload(size):
        files = {"a.csv": b64encode(b"x\n" + b"1\n" * (size // 2)).decode()}
        return capped(post, {"text": "X_i ~ Poisson(lambda); data a.csv; find MLE", "files": files})[0]

    assert capped(post, {"text": "find 1".ljust(200_000)})[0] == 200
    assert capped(post, {"text": "find 1".ljust(200_001)})[0] == 413
    assert [upload(size) for size in (10, 5_000_000, 8_000_000)] == [200, 413, 413]


def test_a_huge_number_given_with_at_is_answered():
    """The chance is 1 - 1/e, to nine places."""
    done = derive("solve", "X ~ Binomial(n, p); find P(X >= 1); at n = 10^12, p = 1e-12")
    assert done.status == 0
    assert "0.632121" in done.out


def test_a_question_out_of_time_does_not_stop_the_next():
    done = derive("solve", f"{ENDLESS}; find 6*7", "--timeout", "0.5")
    assert done.status == UNSOLVED
    assert "in 0.5 seconds" in done.out
    assert "42" in done.out


def test_a_model_out_of_time_is_refused():
    text = "g(x) = binomial(2*x, x); X ~ Poisson(g(10^12)); find E[X]"
    done = capped(command_with_less_time, ["solve", "-"], text)
    assert done.status == REFUSED
    assert "could not be read in time" in done.err


def interrupted(process):
    """As a terminal does it, to the command and its children. The pipe closes when all have ended."""
    os.killpg(process.pid, signal.SIGINT)
    return process.communicate(timeout=20)[1].strip(), process.returncode


def started(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(
        [*COMMAND, *arguments], **pipes, text=True, preexec_fn=cap, start_new_session=True
    )


def test_ctrl_c_stops_a_question_and_leaves_no_file(tmp_path):
    """The text overfills the pipe, so the command is running by the time that it is written."""
    with started("solve", "-", "--timeout", "1000", "-o", tmp_path / "answer.md") as process:
        process.stdin.write(ENDLESS + "\n" * 200_000)
        process.stdin.close()
        process.stdin = None
        time.sleep(1.5)
        assert interrupted(process) == ("Interrupted.", 130)
    assert not any(tmp_path.iterdir())


def test_ctrl_c_stops_the_workers_that_check_several_files(tmp_path):
    """Opening a named pipe waits until a worker reads it."""
    pipes = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for pipe in pipes:
        os.mkfifo(pipe)
    with started("check", *pipes) as process, pipes[0].open("w"):
        assert interrupted(process) == ("Interrupted.", 130)


def test_ctrl_c_stops_the_local_page_and_its_worker():
    with started("serve", "--port", "0") as process:
        assert "Ctrl-C stops it" in process.stdout.readline()
        assert interrupted(process) in [("", 0), ("Interrupted.", 130)]
