import pytest

from derive import check
from derive.checking import report
from derive.syntax.parser import parse


def verdicts(text):
    return " ".join(link.verdict for link in check(text, timeout=120))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("E[X^2] = Var[X] + E[X]^2", "correct"),
        ("E[X*Y] = E[X]*E[Y]", "wrong"),
        ("X, Y independent; E[X*Y] = E[X]*E[Y]", "correct"),
        ("P(X < a) = P(X <= a)", "wrong"),
        ("P(X > a) = 1 - P(X <= a)", "correct"),
        ("Var[a*x] = a*Var[x]", "wrong"),
        ("Var[a*x + b] = a^2*Var[x]", "correct"),
        ("E[theta^2 | x] = E[theta | x]^2", "wrong"),
        ("X ~ Binomial(n, p); Var[p | X] = E[p^2 | X] - E[p | X]^2", "correct"),
        ("X ~ Binomial(n, p); E[p^2 | X] = E[p | X]^2", "wrong"),
        ("X_i ~ Exponential(1); P(X > 3 | X > 1) = exp(-2)", "correct"),
        ("X_i ~ Exponential(1); P(X > 3 | X > 1) = exp(-3)", "wrong"),
        ("Cov[X, Y] = rho*sigma_X*sigma_Y; Var[X - Y] = Var[X] + Var[Y]", "wrong"),
        ("2/3 = 0.67", "correct"),
        ("2/3 = 0.68", "wrong"),
        ("2/3 = 67%", "correct"),
        ("log(1 + x) approx x", "undecided"),
        ("check x^2 = x\n => x = 1", "given wrong"),
        ("check x = 1\n => x^2 = 1", "given correct"),
        ("X_i ~ Poisson(a)\ncheck LogLik = sum(x_i)*log(a) - n*a + const", "correct"),
        ("X_i ~ Poisson(a)\ncheck LogLik = sum(x_i)*log(a) - n*a", "wrong"),
        ("X ~ Bernoulli(pi)\ncheck Var[X] = pi*(1 - pi)", "correct"),
    ],
)
def test_claim(text, expected):
    assert verdicts(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$X \sim \text{Exp}(\theta)$, so $E[X] = \theta$", "given correct"),
        (r"$Y \sim Bin(10, p)$, so $P_{0.5}(Y \ge 8) = 56/1024$", "given correct"),
        (r"$Y \sim Bin(n, p)$, $p \sim Beta(a, b)$, $E(p^2 | y) = [E(p | y)]^2$", "given given wrong"),
        (r"$X \sim \text{Exp}(\theta)$, so $E[X] = 1/\theta$ and $Var(X) = \theta^2$", "given correct wrong"),
        (r"$X \sim \text{Exp}(\theta)$, so $E[X] = \theta$ and $Var(X) = 1/\theta^2$", "given correct wrong"),
        (r"$X \sim \text{Exp}(\theta)$ with mean $\theta$, so $E[X] = \theta$", "given correct"),
        (r"$X \sim \text{Exp}(\theta)$ with rate $\theta$, so $E[X] = \theta$", "given wrong"),
        (r"$X_1, \dots, X_n$ are from a Poisson($\mu$), so $E[\bar X] = 2\mu$", "given wrong"),
        (r"As they are independent, $$Var(X + Y) = Var(X) + Var(Y)$$", "correct"),
        (
            r"$X_i \sim Exp(a)$ $$\ell'(a) = n/a - \sum x_i$$ Setting it to zero, $$\hat a = \bar x$$",
            "given correct wrong",
        ),
        (
            r"$y_i = bx_i + \epsilon_i$ $$\frac{d}{db}\sum (y_i - bx_i)^2 = -2\sum x_i(y_i - bx_i)$$",
            "given correct",
        ),
        (
            r"$\hat a = \bar x$, $x = (1, 2, 6)$. If $\hat a = 0$ we stop; but $\hat a = 4$.",
            "given given given wrong",
        ),
        (
            r"$f(x, y) = x + y$ for $0 < x < 1$, $0 < y < 1$. $$E[XY] = 1/4$$",
            "given given given wrong",
        ),
        (r"$P(X = 0) = 1 - a$ and $P(X = 2) = a$. $$E[X^2] = 2a$$", "given given wrong"),
        (r"$$E[XY] - E[X]E[Y] = \frac13 - \frac14$$", "undecided"),
        (r"The number of calls has $P(X \ge 2) = 1 - P(X \le 2)$", "undecided"),
        (
            r"$X_i \sim Exp(a)$ $$I(a) = -E[\partial^2 \log f(x|a)/\partial a^2] = 1/a^2$$",
            "given correct correct",
        ),
        (r"$$P(Z > 1) = 1 - \Phi(1)$$", "correct"),
        (r"$x_i \sim \text{Exp}(a)$ has $I(a) = n/a^2$.", "given correct"),
        (
            r"$X \sim \text{Poisson}(3)$ $$v = Var(X) = 3^2$$ $$Var(2X) = 4 \cdot 3^2$$",
            "given given wrong correct",
        ),
        (r"A sample has $f(x) = 2x$, $0 < x < 1$. $$E[X_1] = 2/3$$", "given given correct"),
        (r"$X \sim N(\mu, 1)$ $$P(X > 3 \mid \mu = 2) = 1 - \Phi(1)$$", "given correct"),
        (r"$$Var(X + Y) = Var(X) + Var(Y)$$", "wrong"),
        (r"$$\sqrt{\theta^2/4} = \theta/2$$", "correct"),
        (r"$$\frac{s^2}{n} + 1 = \frac{v}{n} + 1$$", "given"),
        (r"$$\frac{s}{\sqrt{n}} = \frac{3}{\sqrt{20}}$$", "given"),
        (r"With $n = 25$ and $s = 3$, $$\frac{s}{\sqrt{n}} = \frac{3}{\sqrt{24}}$$", "given given wrong"),
        (r"$X \sim N(0, 1)$ $$E[X] = 0$$ Now $X \sim N(1, 1)$ $$E[X] = 0$$", "given correct given wrong"),
        (r"$X_i \sim \text{Poisson}(a)$ $E[X_1] = a$ and $E[X_1^2] = a^2$", "given correct wrong"),
        (r"$$\sum (x_i - \mu) = \sum x_i - \mu$$", "undecided"),
        (r"$$\sum (x_i - \mu) = \sum x_i - \mu = n\bar{x} - \mu$$", "wrong correct"),
        (r"$$\sum (x_i - \mu) = \sum x_i - \mu = n\bar{x} - n\mu$$", "correct correct"),
    ],
)
def test_prose_and_context_decide_how_far_a_counterexample_counts(text, expected):
    assert verdicts(text) == expected


def test_undecided_link_says_which_comment_would_settle_it():
    text = r"$$2E[X] = 2\theta$$"
    comment = check(text)[0].reason.partition("comment: ")[2].replace("...", "Poisson(theta)")
    assert verdicts(f"{comment}\n{text}") == "correct"


@pytest.mark.parametrize("later", ["sqrt(2*a)", "sqrt(a)"])
def test_later_chain_may_use_the_slip_or_the_true_value(later):
    assert verdicts(f"X ~ Poisson(a)\ncheck Var[X] = 2*a\ncheck SD[X] = {later}") == "wrong correct"


@pytest.mark.parametrize(("last", "is_right"), [("a^2 + 2*a + 1", True), ("1 + a^2", False)])
def test_chain_with_a_slip_says_whether_it_ends_right(last, is_right):
    found = report(f"check (a + 1)^2\n = a^2 + 1\n = {last}")
    assert [(each.line, each.is_right) for each in found.outcomes] == [(3, is_right)]
    assert ("line before" in (found.links[1].hint or "")) == is_right


@pytest.mark.parametrize(
    ("claim", "mended", "said"),
    [
        ("a - (b + c) = a - b + c", "a - b - c", "sign"),
        ("sum(x_i - mu) = sum(x_i) - mu", "sum(x_i) - n*mu", "factor of n"),
        ("(a + b)^2 = a^2 + a*b + b^2", "a^2 + 2*a*b + b^2", "factor of 2"),
        ("Var[a*X] = a*Var[X]", "a^2*Var[X]", "squared"),
        ("Var[X] = E[X^2] - E[X^2]", "E[X^2] - E[X]^2", "is not"),
        ("diff(log(1 - p), p) = 1/(1 - p)", "-1/(1 - p)", "chain rule"),
        ("log(a*(b + c)) = log(a) + (log(b) + log(c))", "log(a) + log(b + c)", "is not"),
        ("X_i ~ Poisson(a); E[sum((X_i - mean(X_i))^2)] = n*a", "(n - 1)*a", "n − 1"),
        ("a/c + b/c = a + b/c", "(a + b)/c", "bracket"),
        ("X matrix(n, p); b vector(p); y vector(n); diff(y'*X*b, b) = X*y", "X'*y", "transpose"),
        (
            "X matrix(n, p); b vector(p); y vector(n)\ncheck X'*X*b = X'*y <=> b = X'*y*inv(X'*X)",
            "b = inv(X'*X)*X'*y",
            "left",
        ),
    ],
)
def test_slip_is_named_and_mended(claim, mended, said):
    link = check(claim, timeout=120)[-1]
    assert link.verdict == "wrong"
    assert parse(link.correction) == parse(mended)
    assert said in link.hint


def test_counterexample_breaks_the_line():
    [link] = check("sqrt(a^2 + b^2) = a + b")
    a, b = link.counterexample["a"], link.counterexample["b"]
    assert (a**2 + b**2) ** 0.5 != pytest.approx(a + b)


@pytest.mark.parametrize(("value", "verdict"), [("2/5", "correct"), ("3/5", "wrong")])
def test_a_member_is_checked_against_its_general_formula(value, verdict):
    text = rf"Let $w_i = y_i/(y_i + c)$, with $c = 3$ and $y_1 = 2$. Then $w_1 = {value}$."
    assert check(text)[-1].verdict == verdict


@pytest.mark.parametrize(("heading", "verdict"), [("## The mean", "wrong"), ("## Problem 2", "given")])
def test_data_outlast_a_section_but_not_a_problem(heading, verdict):
    text = f"The data are $x = (1, 2, 6)$.\n\n{heading}\n\nHere $\\bar x = 4$."
    assert report(text, suffix=".md").links[-1].verdict == verdict
