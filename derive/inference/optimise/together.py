"""Unknowns that must be solved for together: linear equations, and probabilities that add to 1."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import sympy as sp

from derive.algebra.freeing import freed
from derive.algebra.solving import solve_equation
from derive.algebra.sums import Obs, Reduction, Total, depends, outer_reductions, substitute
from derive.algebra.tidy import length, tidy
from derive.inference.optimise.equations import equation_tree, show_solution
from derive.inference.optimise.objective import Objective, show_derivative, sum_tree
from derive.inference.optimise.stages import Stage
from derive.syntax import tree as t
from derive.verify.judge import Verdict, judge
from derive.work import Work, tree, words

MOST_BY_CRAMER = 3
Formulas = dict[sp.Symbol, sp.Expr]


def linear_group(objective: Objective, stages: Sequence[Stage]) -> dict[sp.Symbol, sp.Expr]:
    """The reduced equations of the unknowns that are all linear in one another, if there are several."""
    equations = {}
    for stage in stages:
        if stage.solution is not None:
            equations[stage.unknown] = stage.solution.reduced
            for unknown in objective.unknowns:
                equations[stage.unknown] = freed(equations[stage.unknown], unknown, objective.signs)
    group = {
        unknown: equation
        for unknown, equation in equations.items()
        if not any(depends(equation.diff(each), *objective.unknowns) for each in objective.unknowns)
    }
    others = [unknown for unknown in objective.unknowns if unknown not in group]
    return group if len(group) > 1 and not depends(sp.Tuple(*group.values()), *others) else {}


def solve_linear(
    objective: Objective, equations: dict[sp.Symbol, sp.Expr], work: Work
) -> tuple[Formulas, Formulas] | None:
    """By Cramer's rule: the unknowns in abbreviated sums, and those sums. None where they are not fixed."""
    unknowns = list(equations)
    totals = outer_reductions(sp.Tuple(*equations.values()))
    names = {total: work.problem.symbols.fresh([_name_of(total), "S"]) for total in totals}
    short = sp.Matrix([substitute(equation, names) for equation in equations.values()])
    matrix = short.jacobian(unknowns)
    constants = -short.xreplace(dict.fromkeys(unknowns, 0))
    if (determinant := sp.expand(matrix.det())) == 0:
        return None
    with work.section("Solve for {} together", t.Group(tuple(map(tree, unknowns)), "")):
        for total, name in names.items():
            work.define(name, total, "an abbreviation")
        for row, unknown in enumerate(unknowns):
            terms = show_derivative(objective, [unknown], work)
            side = -1 if matrix[row, row].could_extract_minus_sign() else 1
            left = [side * matrix[row, column] * each for column, each in enumerate(unknowns)]
            rows = work.equation(equation_tree(terms, []), unknown, "set it to zero")
            rows.becomes(
                equation_tree(left, [side * constants[row]]), "drop the constant factor and split the sum"
            )
        solved = {}
        for column, unknown in enumerate(unknowns):
            replaced = matrix.copy()
            replaced[:, column] = constants
            solved[unknown] = tidy(sp.expand(replaced.det()) / determinant, objective.signs)
        for row, unknown in enumerate(unknowns):
            line = t.relation(tree(unknown), "=", tree(solved[unknown]))
            work.record(line, "Cramer's rule", _satisfies(short[row], solved, work))
    return solved, {name: total for total, name in names.items()}


def _satisfies(equation: sp.Expr, solved: dict[sp.Symbol, sp.Expr], work: Work) -> Callable[[], Verdict]:
    constant, varying = equation.as_independent(*solved, as_Add=True)
    left = t.swap(tree(varying), {tree(unknown): tree(value) for unknown, value in solved.items()})
    return lambda: judge(t.relation(left, "=", tree(-constant)), work.problem)


def _name_of(total: Reduction) -> str:
    """S_xy for a sum of products of x and y."""
    letters = []
    for factor in sp.Mul.make_args(total.body):
        base, power = factor.as_base_exp()
        names = sorted(member.base.name for member in base.atoms(Obs))
        letters += names[:1] * (int(power) if power.is_Integer and power > 0 else 1)
    label = "".join(sorted(letters))
    return f"S_{label}" if label.isalpha() else "S"


def solve_with_multiplier(
    objective: Objective, shares: Sequence[sp.Symbol], total: sp.Expr, work: Work
) -> dict[sp.Symbol, sp.Expr] | None:
    """Unknowns that add to a total, where each derivative holds its own unknown alone."""
    constant = work.problem.symbols.fresh(["C", "K"], positive=True)
    solutions = {}
    for share in shares:
        terms = objective.derivative(share)
        solution = solve_equation(terms, [constant], share, objective.signs) if terms else None
        others = [unknown for unknown in objective.unknowns if unknown != share]
        concave = objective.signs.nonnegative(-objective.sense * sp.Add(*objective.derivative(share, share)))
        if not (solution and solution.roots and len(solution.roots) == 1 and concave) or depends(
            solution.roots[0], *others
        ):
            return None
        solutions[share] = solution
    roots = {share: solution.roots[0] for share, solution in solutions.items() if solution.roots}
    closing = solve_equation(list(roots.values()), [total], constant, objective.signs)
    if not closing.roots or len(closing.roots) > 1:
        return None
    with work.section(
        "Maximise under the constraint" if objective.sense > 0 else "Minimise under the constraint"
    ):
        work.say(
            "Since {}, at the {} every partial derivative equals one constant {} (a Lagrange multiplier).",
            equation_tree(shares, [total]),
            objective.extreme,
            constant,
        )
        for share, solution in solutions.items():
            terms = show_derivative(objective, [share], work)
            show_solution(
                equation_tree(terms, [constant]), solution, share, work, words("set it to {}", constant)
            )
        first = t.relation(sum_tree(list(roots.values())), "=", tree(total))
        show_solution(first, closing, constant, work, "put these into the constraint")
        value = shortened(closing.roots[0], objective)
        if value != closing.roots[0]:
            work.claim(
                t.relation(tree(closing.roots[0]), "=", tree(value)), "every observation is counted once"
            )
        shape, sign = ("concave", "<=") if objective.sense > 0 else ("convex", ">=")
        for share in shares:
            second = sum_tree(objective.derivative(share, share))
            line = t.Rel((objective.derivative_of(share, share), second, t.Num("0")), ("=", sign))
            work.claim(line, "differentiate again")
        work.say(
            "The mixed derivatives are 0, so the {} is {} and this is its {}.",
            objective.noun,
            shape,
            objective.extreme,
        )
    return {share: substitute(root, {constant: value}) for share, root in roots.items()}


def merged_sums(expression: sp.Expr) -> sp.Expr:
    """Sums over one sample as one, where terms then cancel: sum(w_i*(8 - x_i)) + sum(w_i*x_i) is 8*sum(w_i)."""

    def merged(part: sp.Expr) -> sp.Expr:
        terms = [term.as_coeff_Mul() for term in sp.Add.make_args(part)]
        totals = [total for _, total in terms if isinstance(total, Total) and not total.body.has(Reduction)]
        if len(totals) < len(terms) or len({(total.index, total.size) for total in totals}) > 1:
            return part
        body = sp.expand_mul(sp.Add(*(weight * total.body for weight, total in terms)))
        scale, body = body.as_content_primitive()
        if not body.has(Obs):
            return part
        whole = scale * Total(body, totals[0].index, totals[0].size)
        return whole if length(whole) < length(part) else part

    factors = (factor.as_base_exp() for factor in sp.Mul.make_args(expression))
    changed = {base: merged(base) for base, exponent in factors if exponent == -1}
    return expression.xreplace(changed)


def shortened(expression: sp.Expr, objective: Objective) -> sp.Expr:
    """With the objective's identities used, where they help."""
    if not depends(expression, *objective.identities):
        return expression
    # Inner sums first: n_1 + n_2 + n_3 becomes n, while an n_3 that stands alone is left.
    inner = expression.replace(sp.Add, lambda *terms: _shorter(sp.Add(*terms), objective))
    return _shorter(inner, objective)


def _shorter(expression: sp.Expr, objective: Objective) -> sp.Expr:
    if not depends(expression, *objective.identities):
        return expression
    changed = tidy(substitute(expression, objective.identities), objective.signs)
    return changed if 5 * length(changed) < 4 * length(expression) else expression
