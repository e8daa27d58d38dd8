"""The one statistic through which all the randomness of an event or an expression passes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from math import gcd

import sympy as sp

from derive.algebra.ranges import same
from derive.algebra.sums import Product, Total, depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.model.law import Law, Support
from derive.probability.dependence import Setting
from derive.probability.joint import Branch, Unit, branches_of, ranges_of, with_values
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words


def _carriers(part: sp.Basic, setting: Setting) -> Iterator[sp.Expr]:
    """The expressions through which all the randomness passes, from the outermost inwards."""
    if isinstance(part, sp.Rel) and setting.is_random(part.lhs) and setting.is_random(part.rhs):
        yield from _carriers(part.lhs - part.rhs, setting)
        return
    if isinstance(part, sp.Expr):
        yield part
    if not part.args or part in setting.reductions(part) or setting.problem.variable(part):
        return
    random = [argument for argument in part.args if setting.is_random(argument)]
    inner = [list(_carriers(argument, setting)) for argument in random]
    shared = [each for each in inner[0] if all(each in others for others in inner)] if inner else []
    if not shared and (part.is_Add or part.is_Mul) and len(random) < len(part.args):
        yield part.func(*random)
    if not shared and part.is_Mul:
        yield from _common_root(random)
    yield from shared


def _common_root(factors: list[sp.Expr]) -> Iterator[sp.Expr]:
    """X^2/(X + Y)^2 is a function of X/(X + Y)."""
    powers = [factor.as_base_exp() for factor in factors]
    if all(power.is_Integer for _, power in powers) and (common := gcd(*(int(k) for _, k in powers))) > 1:
        yield sp.Mul(*(base ** (power / common) for base, power in powers))


def innermost_core(expression: sp.Expr, setting: Setting) -> sp.Expr:
    return list(_carriers(expression, setting))[-1]


def cores(part: sp.Basic, work: Work) -> list[sp.Expr]:
    """Those statistics, the innermost first. A function of one plain variable has none."""
    found = list(_carriers(part, Setting(work.problem)))
    return [] if any(map(work.problem.variable, found)) else found[::-1]


def closure_law(quantity: sp.Expr, work: Work) -> Law | None:
    """By a listed fact, such as that independent normals add."""
    from derive.probability.sampling import sampling_law
    from derive.probability.sampling_products import log_normal_product

    with work.attempt():
        return (
            _in_polar_coordinates(quantity, work)
            or log_normal_product(quantity, work)
            or sampling_law(quantity, work)
        )
    return None


def _in_polar_coordinates(quantity: sp.Expr, work: Work) -> Law | None:
    """X^2 + Y^2, for a density on a disc, or a half or quarter of one, that depends on the radius alone."""
    pairs = (each for each in work.problem.variables if len(each.symbols) == 2)
    law = next((pair.law for pair in pairs if quantity == sum(each**2 for each in pair.symbols)), None)
    if law is None or law.table:
        return None
    (x, left, right, discrete), (y, below, above, _) = ranges_of(law)
    whole_ends = left in (0, -right) and below in (0, -above)
    round_edge = above == right == sp.oo or same(above**2 + x**2, right**2)
    if discrete or not (whole_ends and round_edge) or work.problem.is_random(sp.Tuple(*law.free_symbols)):
        return None
    square = work.problem.symbols.fresh("suvw", positive=True)
    height = tidy(law.density.subs(y**2, square - x**2), work.problem.signs)
    if depends(height, x, y):
        return None
    angle = 2 * sp.pi / ((1 + (left == 0)) * (1 + (below == 0)))
    density = tidy(angle * height / 2, work.problem.signs)
    reason = words(
        "polar coordinates: the area out to {} is {}",
        sp.Eq(x**2 + y**2, square, evaluate=False),
        angle * square / 2,
    )
    with work.inside(square < right**2):
        work.chain(t.Call("Density", (tree(quantity), tree(square)))).equals(density, reason)
    return Law((square,), density, (Support(sp.S.Zero, right**2),))


def is_extreme_of_independents(quantity: sp.Expr, work: Work) -> bool:
    pairs, setting = combinations(quantity.args, 2), Setting(work.problem)
    return isinstance(quantity, sp.Min | sp.Max) and all(setting.independent(*pair) for pair in pairs)


def with_core(expression: sp.Expr, core: sp.Expr, letter: sp.Symbol, work: Work) -> sp.Expr:
    """The expression with the letter in the core's place."""
    spread = core.is_Add or core.is_Mul
    outer = expression.subs(core, letter) if spread else substitute(expression, {core: letter})
    if any(work.problem.is_random(each) for each in outer.free_symbols & core.free_symbols - {letter}):
        raise Unsolved(spoken(words("{} is not a function of {} alone.", expression, core)))
    return outer


def through_core(quantity: sp.Expr, core: sp.Expr, law: Law, work: Work) -> list[Branch]:
    """The quantity as a function of one variable, which has the core's law."""
    letter = work.problem.symbols.fresh("suvw", **({"integer": True} if law.discrete else {}))
    work.say("Write {} for the value of {}.", letter, core)
    outer = with_core(quantity, core, letter, work)
    branches = branches_of([Unit((letter,), with_values(law, {law.point: letter}))], Branch())
    return [replace(branch, values={quantity: branch.of(outer)}) for branch in branches]


def products_as_sums(part: sp.Basic, work: Work) -> sp.Basic:
    """A product of positive terms is the exponential of a sum, and sums have laws."""
    signs, sums = work.problem.signs, {}
    for product in part.atoms(Product):
        if signs.positive(product.body):
            side = signs.sign(sp.log(product.body)) or 1
            sums[product] = sp.exp(side * Total(side * sp.log(product.body), product.index, product.size))
    return part.xreplace(sums)
