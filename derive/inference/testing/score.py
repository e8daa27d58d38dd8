"""Rao's score test: how steep the log-likelihood is where H0 fits best, against its information."""

from __future__ import annotations

from itertools import combinations_with_replacement

import sympy as sp

from derive.algebra.sums import differentiate
from derive.errors import Unsolved
from derive.inference.estimators.information import information_matrix
from derive.inference.testing.formulas import over, root
from derive.inference.testing.hypotheses import H0, Hypotheses
from derive.inference.testing.large_samples import chi_square_test
from derive.inference.testing.maxima import null_estimates
from derive.inference.testing.names import introduce, put_in, symbol_of
from derive.inference.testing.procedure import Procedure
from derive.inference.testing.ratios import freedom_of
from derive.inference.testing.references import STANDARD, STANDARD_NORMAL
from derive.probability.law_lines import cite_law
from derive.syntax import tree as t
from derive.work import Work, tree, words

MOST_PARAMETERS = 4


def score_test(hypotheses: Hypotheses, work: Work) -> Procedure:
    parameters, claim = work.problem.parameters, hypotheses.single
    if len(parameters) > MOST_PARAMETERS:
        raise Unsolved(
            f"The score test is derived for up to {MOST_PARAMETERS} parameters. Ask for Test[lrt]."
        )
    scores = [work.read(t.Call("Score", (tree(each),))) for each in parameters]
    with work.section("Fisher information"):
        information = information_matrix(work)
    with work.section("Under {}", H0):
        estimates = null_estimates(hypotheses.restriction or {}, hypotheses.extra, work)

        def under_null(formula: sp.Expr) -> t.Node:
            shown = tree(work.problem.as_random(formula))
            return t.swap(put_in(shown, hypotheses.restriction or {}, work), estimates)

        def named(letter: str, places: tuple[int, ...], formula: sp.Expr, reason: str) -> sp.Expr:
            label = t.Num("".join(str(k + 1) for k in places) if parameters[1:] else "0")
            return symbol_of(introduce([t.Sym(letter, label)], under_null(formula), reason, work), work)

        size = len(parameters)
        score = sp.Matrix([named("U", (k,), each, "the score there") for k, each in enumerate(scores)])
        matrix = sp.zeros(size)
        for j, k in combinations_with_replacement(range(size), 2):
            if information[j, k] != 0:
                matrix[j, k] = matrix[k, j] = named("I", (j, k), information[j, k], "the information there")
    adjugate, determinant = matrix.adjugate() if size > 1 else sp.eye(1), matrix.det()
    with work.section("The statistic"):
        if claim is None:
            formula = over(tree(sp.expand(score.dot(adjugate * score))), tree(determinant))
            name = introduce(
                map(t.Sym, "QWR"), formula, "the score's quadratic form in the inverse information", work
            )
            return chi_square_test(
                name, freedom_of(hypotheses, work), "score", words("approximately, under {}", H0), work
            )
        slope = sp.Matrix([differentiate(claim.target, each) for each in parameters])
        spread = sp.factor(determinant * slope.dot(adjugate * slope))
        formula = over(under_null(sp.factor(slope.dot(adjugate * score))), root(under_null(spread)))
        reason = "the score over its standard deviation" + ", given the other scores" * (size > 1)
        name = introduce(map(t.Sym, "ZR"), formula, reason, work)
        cite_law(name, STANDARD_NORMAL, words("approximately, under {}", H0), work)
    return Procedure(name, STANDARD, hypotheses.side, "score", False)
