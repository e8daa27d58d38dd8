"""Each limit of docs/limits.md on typed input, met through the real command under a cap on memory and time."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

resource = pytest.importorskip("resource")

COMMAND = [sys.executable, "-m", "derive"]
MEMORY_BYTES = 3 * 2**30
CPU_SECONDS = 30
LIMITS_PAGE = (Path(__file__).parents[1] / "docs" / "limits.md").read_text("utf-8")
ENDLESS = "g(x) = binomial(2*x, x); find g(10^12)"


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    # A test run in the background inherits deafness to Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def derive(*arguments, text=""):
    done = subprocess.run(
        [*COMMAND, *arguments], input=text, capture_output=True, encoding="utf-8", preexec_fn=cap, timeout=300
    )
    assert "Traceback" not in done.stderr
    return done


REFUSED = {
    "nesting": ("solve", "find " + "(" * 201 + "x" + ")" * 201, "200"),
    "tower": ("solve", "find " + "x^" * 5000 + "x", "200"),
    "formula": ("solve", "find " + "x + " * 5000 + "x", "20,000"),
    "statements": ("solve", "a > 0\n" * 5001, "5,000"),
    "text": ("solve", " " * 20_000_001, "20,000,000"),
    "numeral": ("solve", "find 1e401", "400"),
    "derivative": ("solve", "find diff(exp(x), x, 21)", "20"),
    "exponent": ("solve", "find x^100001", "100,000"),
    "digits": ("solve", "find 9^9^9^9", "4,000"),
    "factorial": ("solve", "find factorial(100001)", "100,000"),
    "trials": ("solve", "X ~ Binomial(10^9, 1/2); find E[X]", "100,000"),
    "shape": ("solve", "X ~ Gamma(10^12, 1); find E[X]", "100,000"),
    "observations": ("solve", "X_i ~ Bernoulli(p); data X = 1: 20000000, 0: 1; find MLE", "20,000,000"),
    "document": ("check", "x = x\n" * 400_000, "2,000,000"),
    "links": ("check", "check x = x = x = x = x = x\n" * 4001, "20,000"),
}


@pytest.mark.parametrize("limit", REFUSED)
def test_input_past_a_limit_is_refused_with_the_documented_figure(limit):
    command, text, figure = REFUSED[limit]
    done = derive(command, "-", text=text)
    assert done.returncode == 2
    assert f" {figure}" in done.stderr
    assert len(done.stderr) < 1000
    assert f" {figure} " in LIMITS_PAGE


def test_input_on_the_limits_is_answered():
    questions = ["(" * 199 + "x" + ")" * 199, "x^100000", "1e400/1e399", "d^20/dx^20 exp(x)"]
    assert derive("solve", "-", text="\n".join(f"find {each}" for each in questions)).returncode == 0


@pytest.mark.parametrize(
    ("name", "size", "arguments"), [("big.txt", 5, ["solve"]), ("big.csv", 500, ["fit", "y ~ x"])]
)
def test_a_file_past_its_size_is_refused_unread(tmp_path, name, size, arguments):
    with (tmp_path / name).open("wb") as file:
        file.truncate(size * 10**6 + 1)
    done = derive(arguments[0], str(tmp_path / name), *arguments[1:])
    assert done.returncode == 2
    assert f" {size} MB" in done.stderr


def test_no_huge_exact_number_is_started_on():
    problems = [
        "g(x) = 3^x; find g(10^12)",
        "g(x) = factorial(x); find g(10^12)",
        "g(x) = Gamma(x + 1/2); find g(10^12)",
        "find sqrt(factorial(20000) + 1)",
        "find exp(10^12*log(3))",
        "find sum(2^k, k = 1..10^12)",
        "X ~ Poisson(3); find P(X = 10^9)",
        "X ~ Geometric(0.3); find P(X > 10^9)",
    ]
    text = "".join(f"# Problem\n{problem}\n" for problem in problems)
    done = derive("solve", "-", "--timeout", "200", "--format", "json", text=text)
    assert done.returncode == 3
    assert done.stdout.count("too many digits") == len(problems)


def test_a_huge_number_given_with_at_is_answered():
    """The chance is 1 - 1/e, to nine places."""
    done = derive("solve", "X ~ Binomial(n, p); find P(X >= 1); at n = 10^12, p = 1e-12")
    assert done.returncode == 0
    assert "0.632121" in done.stdout


def test_a_question_out_of_time_does_not_stop_the_next():
    done = derive("solve", f"{ENDLESS}; find 6*7", "--timeout", "2")
    assert done.returncode == 3
    assert "in 2 seconds" in done.stdout
    assert "42" in done.stdout


def test_ctrl_c_stops_the_work_cleanly(tmp_path):
    """The command reads its problem only once it is running, so the interrupt cannot come too early."""
    output = tmp_path / "answer.md"
    command = [*COMMAND, "solve", "-", "--timeout", "1000", "-o", str(output)]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, encoding="utf-8", preexec_fn=cap) as process:
        process.stdin.write(ENDLESS + "\n" * 200_000)
        process.stdin.close()
        time.sleep(3)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=20) == 130
        assert process.stderr.read().strip() == "Interrupted."
    assert not any(tmp_path.iterdir())
