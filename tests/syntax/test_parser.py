import pytest

from derive.errors import InputError
from derive.syntax import tree as t
from derive.syntax.cursor import Context
from derive.syntax.limits import MAX_DEPTH, MAX_FORMULA
from derive.syntax.parser import parse, readings
from derive.syntax.tokens import tokenize

a, b, c, i, x = map(t.Sym, "abcix")
x_i = t.Sym("x", i)


@pytest.mark.parametrize(
    ("typed", "tree"),
    [
        ("a - b*c", t.Add((a, t.Neg(t.Mul((b, c)))))),
        ("-a^2", t.Neg(t.Pow(a, t.Num("2")))),
        ("a/b*c", t.Mul((t.Div(a, b), c))),
        ("a/b/c", t.Div(t.Div(a, b), c)),
        ("a^b^c", t.Pow(a, t.Pow(b, c))),
        ("a**-b*c", t.Mul((t.Pow(a, t.Neg(b)), c))),
        ("a^x_i", t.Pow(a, x_i)),
        ("(a - b)^x_i", t.Pow(t.Add((a, t.Neg(b))), x_i)),
        ("S2*mu_X", t.Mul((t.Sym("S2"), t.Sym("mu", t.Sym("X"))))),
        ("E*I + lambda", t.Add((t.Mul((t.Sym("E"), t.Sym("I"))), t.Sym("lambda")))),
        ("E[a | b = c]", t.Call("E", (a,), t.relation(b, "=", c))),
        (
            "P(a or not b and c)",
            t.Call("P", (t.Logic("or", (a, t.Logic("and", (t.Logic("not", (b,)), c)))),)),
        ),
        ("sum(x_i, i = a..b)^c", t.Pow(t.Reduce("sum", x_i, i, a, b), c)),
        ("diff(a, x, 2)", t.Derivative(a, (x, x))),
        ("integral(a, x = b..c)", t.Integral(a, x, b, c)),
        ("X_(a)", t.Ordered("X", a)),
        ("95%", t.Div(t.Num("95"), t.Num("100"))),
        ("(a, b]", t.Group((a, b), "(]")),
        ("[[a, b], [c, x]]", t.Matrix((t.Group((a, b), "[]"), t.Group((c, x), "[]")))),
        ("f(x; a)", t.Apply(t.Sym("f"), (x,), a)),
    ],
)
def test_plain_text_gives_its_tree(typed, tree):
    assert parse(typed) == tree


@pytest.mark.parametrize(
    ("spelled", "meant"),
    [
        ("∑(xᵢ − x̄)²", "sum((x_i - bar(x))^2)"),
        ("√n·μ̂ − nx̄ + σ̂²", "sqrt(n)*hat(mu) - n*bar(x) + hat(sigma)^2"),
        ("∂²ℓ/∂μ²", "diff(ell, mu, mu)"),
        ("Xbar + theta_hat + ȳ", "bar(X) + hat(theta) + bar(y)"),
        ("d/dtheta log(theta)", "diff(log(theta), theta)"),
        ("1/2n + 1/2 n", "1/(2*n) + (1/2)*n"),
        ("k!*|x|*||v||", "factorial(k)*abs(x)*norm(v)"),
        ("P(|X| > 1 | Y)", "P(abs(X) > 1 | Y)"),
        ("||x| - |y||", "abs(abs(x) - abs(y))"),
        ("X^T*y", "X'*y"),
        (r"\frac1p + \frac ab + {n \choose k}", "1/p + a/b + binomial(n, k)"),
        (r"\sum x_i - n\mu", "sum(x_i) - n*mu"),
        (r"\sum_i a_i + b_i", "sum(a_i + b_i, i)"),
        (r"\sum x_i \sum y_i", "sum(x_i)*sum(y_i)"),
        (r"\sum x_iy_i / \sum x_i^2", "sum(x_i*y_i)/sum(x_i^2)"),
        (r"\sum_{k \ge 1} p^k", "sum(p^k, k = 1..oo)"),
        (r"\Pi_{i=1}^n x_i", "prod(x_i, i = 1..n)"),
        (r"\log 2\pi + \log\sigma^2", "log(2*pi) + log(sigma^2)"),
        (r"\log p \sum x_i", "log(p)*sum(x_i)"),
        (r"\log(1-p)\,y", "log(1 - p)*y"),
        (r"\log L(\theta)", "log(L(theta))"),
        (r"np(1-p) + \lambda(a+b)", "n*p*(1 - p) + lambda*(a + b)"),
        (r"2Cov(X,Y) + nlog\theta", "2*Cov[X, Y] + n*log(theta)"),
        (r"\overline{X}_n^2 + \bar{X_n}", "bar(X)^2 + bar(X)"),
        (r"\overline{X^2}", "mean(X_i^2)"),
        (r"\hat{\sigma^2} + \hat{\beta_1} + \sigma^2_a", "hat(sigma)^2 + hat(beta_1) + sigma_a^2"),
        (r"E(T-\theta)^2 + E^2[X] + \mathbb{E}X^2", "E[(T - theta)^2] + E[X]^2 + E[X^2]"),
        (r"{\sf E}[X] \text{Var}(Y)", "E[X]*Var[Y]"),
        (r"\frac{\partial \ell}{\partial\sigma^2}", "diff(ell, sigma^2)"),
        (r"\frac{\partial^2 \ell}{\partial (\sigma^2)^2}", "diff(ell, sigma^2, sigma^2)"),
        (r"\int_0^1\int_0^y 8xy\,dx\,\mathrm{d}y", "integral(8*x*y, x = 0..y, y = 0..1)"),
        (r"a + \left. x^2 \right|_{x=0}^{1}", "a + between(x^2, x = 0..1)"),
        (r"I(x \le \theta) \mathbb{1}_{(0,1)}(x)", "1(x <= theta)*1(x in (0, 1))"),
        (
            r"\begin{cases} x & \text{if } x > 0 \\ 0 & \text{otherwise} \end{cases}",
            "cases(x: x > 0, 0: otherwise)",
        ),
        (r"\lim_{n\to\infty} \frac1n", "Limit[1/n, n -> oo]"),
        (r"\max(X_1, \dots, X_n)", "max(X_i)"),
        (r"\underbrace{a + b}_{= c} \color{red} \boxed{x}", "(a + b)*x"),
        (r"\langle a, b \rangle", "a'*b"),
        (r"\Phi^{-1}(q)", "Quantile[Normal(0, 1), q]"),
        (r"\sqrt(n) + \Gamma{a} + \hat{theta} + x^12 + n0", "sqrt(n) + Gamma(a) + hat(theta) + x^12 + n_0"),
    ],
)
def test_spelling_means_what_its_writer_does(spelled, meant):
    assert parse(spelled) == parse(meant)


def test_ambiguous_form_has_its_other_reading_second():
    assert list(readings(tokenize(r"1/2\sigma", latex=True), Context(True))) == [
        parse("1/(2*sigma)"),
        parse("(1/2)*sigma"),
    ]


def test_a_defined_letter_is_called():
    assert parse("c(a + b)", functions=frozenset("c")) == t.Apply(c, (t.Add((a, b)),))
    assert parse("c(a + b)") == t.Mul((c, t.Add((a, b))))


def test_spans_point_into_the_source():
    text = "find a + log(b)"
    call = parse(text[5:], offset=5).terms[1]
    assert text[call.span.start : call.span.end] == "log(b)"


@pytest.mark.parametrize(
    ("marked", "mend"),
    [
        ("2*«(»3 + 4", ")"),
        ("a + b«)»", "Remove"),
        ("a «+»", "Complete"),
        ("«vaar»(X)", "Did you mean Var?"),
        ("«np»(1 - p)", "n*p*(...)"),
        ("«sqrt»(a, b)", "sqrt(x)"),
        ("1 «2»", "comma"),
        (r"a + «\foo»{b}", "Define"),
        ("«1e999999999»", "units"),
        ("«_»_import__('os')", "Remove"),
    ],
)
def test_error_marks_its_place_and_says_the_mend(marked, mend):
    with pytest.raises(InputError) as caught:
        parse(marked.replace("«", "").replace("»", ""))
    assert caught.value.span == (marked.index("«"), marked.index("»") - 1)
    assert mend in caught.value.mend


@pytest.mark.parametrize("opening", ["(", "exp(", r"\frac{1}{", "E[", "2^("])
def test_brackets_nest_to_the_limit_and_no_further(opening):
    closing = {"(": ")", "{": "}", "[": "]"}[opening[-1]]
    assert x in t.walk(parse(opening * MAX_DEPTH + "x" + closing * MAX_DEPTH))
    with pytest.raises(InputError, match="deep"):
        parse(opening * (MAX_DEPTH + 1) + "x" + closing * (MAX_DEPTH + 1))


@pytest.mark.parametrize("text", ["-" * 5000 + "x", "x^" * 5000 + "x", "x/" * 5000 + "x", "x+" * MAX_FORMULA])
def test_nesting_without_brackets_is_limited_too(text):
    with pytest.raises(InputError, match="deep|longer"):
        parse(text)
