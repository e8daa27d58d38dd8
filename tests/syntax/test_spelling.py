import cmath
import math
import random

import pytest

from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.syntax.source import parse_statement
from derive.syntax.spelling import latex, plain, unicode


@pytest.mark.parametrize(
    ("typed", "in_unicode", "in_latex"),
    [
        ("p*(1 - p)/n", "p(1 − p)/n", r"\frac{p(1 - p)}{n}"),
        ("(1/n)*sum((x_i - mean(x_i))^2)", "(1/n)·∑(xᵢ − x̄)²", r"\frac{1}{n}\sum (x_i - \bar{x})^2"),
        ("hat(sigma)^2", "σ̂²", r"\hat{\sigma}^2"),
        ("a - (b - c)", "a − (b − c)", "a - (b - c)"),
        ("(a^b)^c", "(a^b)^c", "(a^b)^c"),
        ("x*exp(-x/theta)", "x·exp(−x/θ)", r"x e^{-x/\theta}"),
        ("log(p)*sum(x_i)", "log(p)·∑xᵢ", r"\log(p)\, \sum x_i"),
        ("sum(x_i)*log(p)", "(∑xᵢ)·log(p)", r"\left(\sum x_i\right)\log p"),
        ("log(x)^2", "(log(x))²", r"(\log x)^2"),
        ("prod(x_i)/n", "(∏xᵢ)/n", r"\frac{\prod x_i}{n}"),
        ("sum(x_i, i = 2..n)", "∑ᵢ₌₂ⁿ xᵢ", r"\sum_{i=2}^n x_i"),
        ("diff(ell, mu)", "∂ℓ/∂μ", r"\frac{\partial \ell}{\partial \mu}"),
        ("X_(n)", "X₍ₙ₎", "X_{(n)}"),
        ("z_{alpha/2}", "z_{α/2}", r"z_{\alpha/2}"),
        ("E[X | Y = 1]", "E[X | Y = 1]", r"E[X \mid Y = 1]"),
        ("inv(X'*X)", "(XᵀX)⁻¹", r"(X^\top X)^{-1}"),
        ("Quantile[Normal(0, 1), q]", "Φ⁻¹(q)", r"\Phi^{-1}(q)"),
        (
            "Distribution[p | X] ~ Beta(a, b)",
            "p | X ~ Beta(a, b)",
            r"p \mid X \sim \operatorname{Beta}(a, b)",
        ),
        ("chi_{1, alpha}^2", "χ²_{1, α}", r"\chi_{1, \alpha}^2"),
        ("2*3", "2·3", r"2 \cdot 3"),
        ("2.5e-07", "2.5×10⁻⁷", r"2.5 \times 10^{-7}"),
    ],
)
def test_textbook_spelling(typed, in_unicode, in_latex):
    node = parse(typed)
    assert (plain(node), unicode(node), latex(node)) == (typed, in_unicode, in_latex)


@pytest.mark.parametrize(
    "typed",
    [
        "integral(x*f(x), x = 0..oo)",
        "between(x^2/2, x = 0..theta)",
        "diff(x^2*y, x, y)",
        "sum(x_i*x_j, i < j)",
        "1(X_i > 0)",
        "cases(x: 0 < x < 1, 0: otherwise)",
        "[[a, b], [c, d]]",
        "a +- b",
        "P(A and (B or C) | D)",
        "abs(x - 1)*factorial(k)*binomial(n, k)",
        "digamma(a) - trigamma(a) + Gamma(a)",
        "CDF[StudentT(n - 1), x]",
        "Quantile[ChiSquared(k), 1 - alpha]",
        "MSE[MLE[sigma^2], sigma^2]",
        "mean(x_i^2)",
        "max(X_i)",
        "norm(v)^2",
        "floor(n/2) + ceil(x)",
    ],
)
def test_plain_and_latex_are_read_back(typed):
    node = parse(typed)
    assert plain(node) == typed
    assert parse(latex(node), latex=True) == node


@pytest.mark.parametrize(
    "typed",
    [
        "X_i ~ Gamma(alpha, scale = beta)",
        "Y_j ~ Normal(nu, sigma^2), j = 1..m",
        "Y | Z = 1 ~ Poisson(lambda)",
        "(X, Y) ~ pdf(8*x*y, 0 < x < y < 1)",
        "X_i ~ pmf(0: 1 - p, 1: p)",
        "f(x) = 2*x, 0 < x < 1",
        "a, b known",
        "X matrix(n, p)",
        "H0: p = 1/2",
        "H1: otherwise",
        "reject max(X_i) > c",
        "data X = 0: 12, 1: 7",
        "data heights.csv",
        "at n = 100, p = 0.3",
        "find MLE[theta]",
    ],
)
def test_statement_is_spelled_as_typed(typed):
    [statement] = parse_statement(typed)
    assert plain(statement) == typed


LETTERS = {"alpha": 0.7, "mu": 1.9, "theta": 1.3}
SAMPLE = (0.4, 1.1, 1.7)
FUNCTIONS = {"log": cmath.log, "exp": cmath.exp, "sqrt": cmath.sqrt, "abs": abs}


def random_tree(rng, depth, member=False):
    if not depth:
        return rng.choice([*map(t.Sym, LETTERS), t.Num("2"), t.Num("3"), *[t.Sym("x", t.Sym("i"))] * member])

    def part(member=member):
        return random_tree(rng, rng.randrange(depth), member)

    def over_sample():
        body = t.Mul((t.Sym("x", t.Sym("i")), part(member=True)))
        return t.Reduce(rng.choice(["sum", "prod"]), body)

    makers = [
        lambda: t.Add((part(), part())),
        lambda: t.Add((part(), t.Neg(part()))),
        lambda: t.Neg(part()),
        lambda: t.Mul((part(), part())),
        lambda: t.Mul((part(), part(), part())),
        lambda: t.Div(part(), part()),
        lambda: t.Pow(part(), part()),
        lambda: t.Call(rng.choice(list(FUNCTIONS)), (part(),)),
    ]
    return rng.choice(makers + [over_sample] * (not member))()


def value(node, member=None):
    match node:
        case t.Num():
            return float(node.value)
        case t.Sym(name):
            return {**LETTERS, "x": member, "e": math.e}[name]
        case t.Add(terms):
            return sum(value(term, member) for term in terms)
        case t.Neg(operand):
            return -value(operand, member)
        case t.Mul(factors):
            return math.prod(value(factor, member) for factor in factors)
        case t.Div(above, below):
            return value(above, member) / value(below, member)
        case t.Pow(base, exponent):
            return math.pow(value(base, member), value(exponent, member))
        case t.Call(name, (argument,)):
            return FUNCTIONS[name](value(argument, member)).real
        case t.Reduce(operation, body):
            return {"sum": sum, "prod": math.prod}[operation](value(body, each) for each in SAMPLE)


@pytest.mark.parametrize("spelled", [plain, unicode, latex])
def test_brackets_keep_the_meaning_of_random_trees(spelled):
    rng, changed, compared = random.Random(0), [], 0
    for _ in range(1500):
        node = random_tree(rng, 4)
        try:
            expected = value(node)
        except (ArithmeticError, ValueError):
            continue
        compared += 1
        again = parse(spelled(node), latex=spelled is latex)
        if value(again) != pytest.approx(expected, rel=1e-6, abs=1e-9):
            changed.append((spelled(node), plain(node), plain(again)))
    assert compared > 1000
    assert not changed


def as_quotient(node):
    """The count of minus signs, the factors above the stroke and those below it."""
    match node:
        case t.Neg(operand):
            signs, above, below = as_quotient(operand)
            return signs + 1, above, below
        case t.Mul(factors):
            signs, above, below = zip(*map(as_quotient, factors), strict=True)
            return sum(signs), sum(above, ()), sum(below, ())
        case t.Div(top, bottom):
            signs, above, below = as_quotient(top)
            return signs, above, (*below, without_idle_brackets(bottom))
        case t.Reduce("sum", body):
            signs, above, below = as_quotient(body)
            return signs, (t.Reduce("sum", t.Mul(above)),), below
        case t.Pow(t.Sym("e"), exponent):
            node = t.Call("exp", (exponent,))
    return 0, (t.map_children(node, without_idle_brackets),), ()


def without_idle_brackets(node):
    """Print does not tell a*(b/c) from (a*b)/c, -(a*b) from (-a)*b, sum(x)/n from sum(x/n), nor e^x from exp(x)."""
    signs, above, below = as_quotient(node)
    return t.Group((t.Num(str(signs)), t.Mul(above), t.Mul(below)))


@pytest.mark.parametrize("spelled", [plain, unicode, latex])
def test_printing_then_parsing_gives_the_same_tree(spelled):
    rng = random.Random(1)
    trees = [random_tree(rng, 4) for _ in range(600)]
    changed = [
        (plain(node), plain(again))
        for node in trees
        if without_idle_brackets(again := parse(spelled(node), latex=spelled is latex))
        != without_idle_brackets(node)
    ]
    assert not changed, sorted(changed, key=lambda pair: len(pair[0]))[:4]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [(f"{3**80}/{2**130}", "0.10859277…"), (f"{10**30 + 1}", "1.0000000…×10³⁰"), ("p*p", "p·p")],
    ids=["fraction", "integer", "repeated"],
)
def test_page_shortens_what_plain_text_keeps(typed, shown):
    assert (plain(parse(typed)), unicode(parse(typed))) == (typed, shown)
