"""The judge can fail: every line of a real derivation is corrupted, and each corruption must be caught."""

from dataclasses import replace

import pytest

from derive import work
from derive.engine import solve_text
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.verify.judge import judge, judge_equivalence

PROBLEMS = [
    "X_i ~ Normal(mu, sigma^2); find MLE",
    "X_i ~ Bernoulli(p); find MLE[p]; find Fisher[p]",
    "X_i ~ pdf(theta*x^(theta - 1), 0 < x < 1); theta > 0; find MLE[theta]; find MoM[theta]",
    "X_i ~ Uniform(0, theta); find MSE[max(X_i), theta]",
    "X ~ Gamma(a, b); find Var[X]",
    "E[X_i] = mu; Var[X_i] = sigma^2; find Var[mean(X_i)]",
]
N, ZERO = t.Sym("n"), t.Num("0")
CORRUPTIONS = {
    "a sign": t.Neg,
    "a factor of n": lambda side: t.Mul((N, side)),
    "an exponent": lambda side: t.Pow(side, t.Num("3")),
}


@pytest.fixture(scope="module", params=PROBLEMS)
def checked(request):
    """Each equality that the engine submitted, with a function that judges a line in its place."""
    found = []

    def spy_on_claims(line, problem, *rest):
        found.append((line, lambda other: judge(other, problem, *rest)))
        return judge(line, problem, *rest)

    def spy_on_rows(before, after, *rest):
        found.append((after, lambda other: judge_equivalence(before, other, *rest)))
        return judge_equivalence(before, after, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(work, "judge", spy_on_claims)
        patch.setattr(work, "judge_equivalence", spy_on_rows)
        solve_text(request.param)
    return [(line, check) for line, check in found if getattr(line, "signs", ()) == ("=",)]


def corrupted(line, corrupt):
    """The first term on the right; or of a row `... = 0`, one of several terms on the left."""
    place = 0 if line.operands[1] == ZERO else 1
    side = line.operands[place]
    if isinstance(side, t.Add):
        changed = t.Add((corrupt(side.terms[0]), *side.terms[1:]))
    elif place == 1 and side != t.Num("1"):
        changed = corrupt(side)
    else:
        return None
    return replace(line, operands=(changed, ZERO) if place == 0 else (line.operands[0], changed))


@pytest.mark.parametrize("kind", CORRUPTIONS)
def test_every_corruption_is_refuted(checked, kind):
    lines = [(wrong, check) for line, check in checked if (wrong := corrupted(line, CORRUPTIONS[kind]))]
    assert len(lines) >= 2
    assert [plain(wrong) for wrong, check in lines if check(wrong).holds is not False] == []


def test_a_refuted_step_is_never_shown(monkeypatch):
    honest = work.Chain.link

    def slip(self, sign, value, *rest, **options):
        return honest(self, sign, t.Mul((N, work.tree(value))), *rest, **options)

    monkeypatch.setattr(work.Chain, "link", slip)
    [answer] = solve_text("X_i ~ Poisson(lambda); find Var[mean(X_i)]")[0].answers
    assert answer.status == "unsolved"
    assert not [step for top in answer.steps for step in top.walk() if step.line]
