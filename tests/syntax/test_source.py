import pytest

from derive.errors import InputError
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.syntax.source import parse_problem, parse_statement


def statements(text):
    [section] = parse_problem(text)
    return section.statements


def test_law_keeps_its_name_condition_and_size():
    law = t.Call("Zorblat", (t.Sym("a"), parse("scale = b")))
    assert parse_statement("Y_j | Z = 1 ~ Zorblat(a, scale=b), j = 1..m") == (
        s.Distributed((parse("Y_j"),), law, parse("Z = 1"), t.Sym("m")),
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("X_1, ..., X_m ~ iid N(mu, 1)", "X_i ~ N(mu, 1), i = 1..m"),
        (r"X_1,\dots,X_m \overset{iid}{\sim} \mathcal{N}(\mu, 1)", "X_i ~ N(mu, 1), i = 1..m"),
        ("X_i ~ N(mu, 1) for i = 1, ..., m", "X_i ~ N(mu, 1), i = 1..m"),
        ("X_1, X_2, X_3 iid N(mu, 1)", "X_i ~ N(mu, 1), i = 1..3"),
        ("X, Y ~ Exp(a), a > 0", "X ~ Exp(a); Y ~ Exp(a); a > 0"),
        (r"X \sim \chi^2_{k}", "X ~ ChiSquared(k)"),
        ("P(X = k) = c/2^k, k = 1, 2, ...", "X ~ pmf(c/2^k, k = 1, 2, ...)"),
        ("a, b > 0", "a > 0\nb > 0"),
        (r"\theta \in (0, 1]", "theta > 0; theta <= 1"),
        (r"X \in \mathbb{R}^{n \times p}", "X matrix(n, p)"),
        ("A matrix(p, p); A' = A", "A matrix(p, p) symmetric"),
        ("X matrix(n, p); beta vector(p); u = Xbeta", "X matrix(n, p); beta vector(p); u = X*beta"),
        ("X and Y are independent", "X, Y independent"),
        (r"H_a: p \ne 1/2", "H1: p != 1/2"),
        ("at n = m = 5  // both", "at n = 5, m = 5"),
        ("data X = c(1, -2, 3.5)", "data X = 1, -2, 3.5"),
        ("data X = [1 -2 3.5]", "data X = 1, -2, 3.5"),
        ("data X = 1; -2; 3.5", "data X = 1, -2, 3.5"),
        ("data X = 1, -2,\n  3.5", "data X = 1, -2, 3.5"),
        (r"S2 = a; T = \sqrt{S2}", "S2 = a; T = sqrt(S2)"),
        ("c(x) = x; T = c(a + b)", "c(x) = x; T = c (a + b)"),
    ],
)
def test_statement_has_many_spellings(typed, meant):
    assert statements(typed) == statements(meant)


def test_keywords():
    assert statements("data heights.csv; data X = 0: 12; H1: otherwise; reject X > c; find mle") == (
        s.DataFile("heights.csv"),
        s.Data(t.Sym("X"), (t.Pair(t.Num("0"), t.Num("12")),)),
        s.Hypothesis("H1", ()),
        s.Reject(parse("X > c")),
        s.Find(t.Call("MLE"), "mle"),
    )


def test_heading_opens_a_problem():
    sections = parse_problem("# One\r\nfind a\r\n\r\n# Two\r\nfind b; find c\r\n")
    assert [(each.heading, len(each.statements)) for each in sections] == [("One", 1), ("Two", 2)]


def test_data_may_be_far_longer_than_a_formula():
    [data] = statements("data X = " + ", ".join(map(str, range(30_000))))
    assert data.items[-1] == t.Num("29999")
    assert len(data.items) == 30_000


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("fnd E[X]", "Did you mean find?"),
        ("E[X]", "start the line with find"),
        ("data X = 1,5 2,3", "part of a number"),
        ("data X = 1,200, 1,350", "part of a number"),
        ("data X = 1, NA, 2", "missing"),
        ("X + Y ~ N(0, 1)", "variable's name"),
        ("X_i ~ N(0, 1), i = 0..n", "from 1"),
        ("at n > 3", "takes values"),
        ("check a = b", "derive check"),
    ],
)
def test_error_names_its_line(typed, said):
    with pytest.raises(InputError) as caught:
        parse_problem(f"a > 0\n{typed}")
    assert caught.value.line == 2
    assert said in str(caught.value)
