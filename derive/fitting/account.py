"""How a fit was reached: the engine's derivation, this table's numbers, and a check that they are optimal."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from derive.fitting.estimators import MEASURES, Estimate, Task
from derive.fitting.prose import abridged, checked, degrees, derived, line, number, prose, say, section, table
from derive.fitting.results import Fit
from derive.steps import Step
from numeric.margin import Margin
from numeric.selection import charge

SHOWN_COLUMNS = 6
SHOWN_ROWS = 10_000
"""Past this many rows, a figure that is only for show is not worth a second pass."""
LAWS = {"logistic": "Bernoulli(logistic(X*beta))", "poisson": "Poisson(exp(X*beta))"}
PENALTIES = ("", " + lambda*norm(beta, 1)", " + lambda*norm(beta)^2")
"""By the power of the coefficients."""
_DESIGN = "X matrix(n, p); beta vector(p)"


def account(task: Task, found: Estimate, names: list[str], fit: Fit) -> tuple[Step, ...]:
    if found.margin:
        sections = [section("The widest margin", _margin(found.margin, found.cost, task.options.standardise))]
    elif fit.model == "adaboost":
        sections = [section("Boosting", _boosting(fit))]
    else:
        sections = [section("Objective", _objective(task))]
        if found.penalty and found.gradient is not None:
            sections.append(section("Minimising it", _penalised(task, found, found.penalty, found.gradient)))
        elif found.stages:
            sections.append(section("Forward selection", _selection(task, found, fit)))
        else:
            method = _normal_equations if fit.model == "linear" else _reweighting
            sections.append(section("Estimates", method(task, found, names)))
            if fit.coefficients[0].p_value is not None:
                sections.append(section("Standard errors and tests", _tests(task, fit)))
    if fit.cross_validation:
        sections.append(section("Cross-validation", _validation(fit.cross_validation.fold_errors, task)))
    return tuple(sections)


def _least_squares(power: int = 0) -> tuple[Step, ...]:
    name = "Q(beta)" if power else "R(beta)"
    objective = f"{name} = norm(y - X*beta)^2{PENALTIES[power]}"
    return derived(f"{_DESIGN}; y vector(n); lambda > 0; {objective}; find ArgMin[{name}, beta]")


def _misfit(task: Task) -> str:
    return "R(beta)" if task.options.model == "linear" else "D(beta)"


def _objective(task: Task) -> Iterator[Step]:
    rows, columns = task.X.shape
    yield say("$X$ has a row $x_i$ for each of the {} observations, and {} columns.", rows, columns)
    if task.options.model == "linear":
        yield line("R(beta) = norm(y - X*beta)^2", "the residual sum of squares (RSS)")
    else:
        yield line(f"Y ~ {LAWS[task.options.model]}", "the model, whose log-likelihood is $ell(beta)$")
        yield line(
            "D(beta) = 2*(ell_s - ell(beta))", "the deviance; $ell_s$ is for a model that fits every row"
        )
    if power := task.options.power:
        slope = "s_j*beta_j" if task.options.standardise else "beta_j"
        size = f"abs({slope})" if power == 1 else f"({slope})^2"
        scale = (
            "$s_j$ is column $j$'s standard deviation"
            if task.options.standardise
            else "in the columns' own units"
        )
        yield line(
            f"Q(beta) = {_misfit(task)} + lambda*sum({size}, j = 1..p)", f"the intercept is free; {scale}"
        )


def _stationary(task: Task, found: Estimate) -> Step:
    residuals = task.y - task.family.mean(found.score(task.X))
    sizes = np.sqrt([column @ column for column in task.X.T]) * (np.linalg.norm(task.y) or 1.0)
    worst = float((np.abs(residuals @ task.X) / sizes).max())
    template = "Check: the residuals are orthogonal to every column, to a relative {}."
    return checked(worst < 1e-7, template, number(max(worst, 1e-16), 1))


def _normal_equations(task: Task, found: Estimate, names: list[str]) -> Iterator[Step]:
    yield from _least_squares()
    if len(names) <= SHOWN_COLUMNS and len(task.y) <= SHOWN_ROWS:
        entries = np.column_stack([task.X.T @ task.X, task.X.T @ task.y]).tolist()
        rows = [[name, *row] for name, row in zip(names, entries, strict=True)]
        yield table("The normal equations", [prose("$X'*X$"), *names, prose("$X'*y$")], rows)
    by_cholesky = found.basis is not None and found.basis.by_cholesky
    method = "Cholesky factorisation" if by_cholesky else "QR factorisation, refined in doubled precision"
    yield say("The columns are independent here, and the equations are solved by {}.", method)
    yield _stationary(task, found)


def _reweighting(task: Task, found: Estimate, names: list[str]) -> Iterator[Step]:
    yield from derived(f"{_DESIGN}; Y ~ {LAWS[task.options.model]}; find Newton")
    shown = names[:SHOWN_COLUMNS]
    rows = [
        (at, *each.coefficients[: len(shown)].tolist(), number(each.deviance, 10))
        for at, each in enumerate(found.iterates)
    ]
    yield table("Iterations", [prose("$t$"), *shown, "deviance"], abridged(rows))
    yield _stationary(task, found)


def _tests(task: Task, fit: Fit) -> Iterator[Step]:
    if fit.model == "linear":
        yield say("The errors are taken to be uncorrelated, with one variance $sigma^2$.")
        moments = "E[Y] = X*beta; Var[Y] = sigma^2*I; hat(beta) = inv(X'*X)*X'*Y"
        yield from derived(f"{_DESIGN}; {moments}; find Var[hat(beta)]")
        yield line(
            "s^2 = R(hat(beta))/(n - p)", "here {}/{} = {}", fit.deviance, fit.df, (fit.residual_sd or 0) ** 2
        )
        yield line("V = s^2*inv(X'*X)", "its diagonal holds the squared standard errors $s_j^2$")
        yield line(
            "t_j = hat(beta_j)/s_j",
            "if $beta_j = 0$ and the errors are normal, Student's t on {}",
            degrees(fit.df),
        )
    else:
        yield line(
            "V = inv(X'*W*X)",
            "the inverse information; its diagonal holds the squared standard errors $s_j^2$",
        )
        yield line("z_j = hat(beta_j)/s_j", "if $beta_j = 0$, about standard normal in large samples")
    tests = len(fit.coefficients) - task.intercept
    if task.options.adjust == "bonferroni":
        yield say(
            "Bonferroni multiplies each p-value by {}, the number of tests; the intercept is not one.", tests
        )
    elif task.options.adjust:
        yield say(
            "Benjamini-Hochberg multiplies the $k$-th smallest of the {} p-values (the intercept's is left out) by "
            "that number over $k$, and then lowers each to the least of those above it.",
            tests,
        )
    if fit.comparison and fit.model == "linear":
        yield line(
            "F = ((R_0 - R_1)/q)/s^2",
            "the smaller model, with RSS $R_0$, has $q$ = {} fewer coefficients",
            fit.comparison.df[0],
        )
    elif fit.comparison:
        yield line(
            "G = D_0 - D_1", "the smaller model's excess deviance is twice the log of the likelihood ratio"
        )


def _penalised(task: Task, found: Estimate, penalty: float, gradient: np.ndarray) -> Iterator[Step]:
    problem = task.penalised
    if curve := found.curve:
        template = "Of {} penalties from {} to {}, $lambda$ = {} has the least {} in {} folds, {}."
        ends, measure = curve.penalties[[-1, 0]].tolist(), MEASURES[task.options.model]
        yield say(
            template, len(curve.penalties), *ends, penalty, measure, curve.folds, float(curve.errors.min())
        )
    if task.options.model != "linear":
        yield say(
            "Each Newton step replaces the deviance by a weighted sum of squares, minimised as follows."
        )
    if task.intercept:
        yield say("Centring $y$ and the columns removes the intercept, which is recovered from the means.")
    if task.options.standardise:
        yield say("Each column is divided by its $s_j$, so that below $beta_j$ stands for $s_j*beta_j$.")
    yield from _least_squares(problem.power)
    slopes = found.coefficients[task.intercept :] * problem.scales()
    if problem.power == 2:
        excess = np.abs(gradient + 2 * penalty * slopes)
    else:
        yield say("Once the signs settle, the equations for those signs are solved exactly.")
        excess = np.where(
            slopes == 0, np.abs(gradient) - penalty, np.abs(gradient + penalty * np.sign(slopes))
        )
    scale = penalty + np.abs(task.y[:SHOWN_ROWS] @ problem.predictors[:SHOWN_ROWS] / problem.scales()).max()
    worst = max(float(excess.max() / scale), 1e-16)
    yield checked(
        worst < 1e-6, "Check: the conditions for a minimum hold, to a relative {}.", number(worst, 1)
    )


def _selection(task: Task, found: Estimate, fit: Fit) -> Iterator[Step]:
    linear = fit.model == "linear"
    misfit = "RSS" if linear else "deviance"
    yield say("Each step tries every unused term and keeps the one that leaves the least {}.", misfit)
    price = number(charge(fit.n, len(task.groups)), 4)
    stop = "the number of terms was fixed beforehand" if task.options.keep else "stop when it would not fall"
    criterion = "n*log(R/n)" if linear else "D"
    yield line(
        f"C = {criterion} + c*k",
        "for $k$ coefficients, with $c = max(log(n), 2*log(p))$ = {}; {}",
        price,
        stop,
    )
    added = ["(none)", *(fit.selected or ())]
    rows = [
        (at, term, stage.deviance, stage.criterion)
        for at, (term, stage) in enumerate(zip(added, found.stages, strict=True))
    ]
    yield table("Steps", ["step", "term added", misfit, prose("$C$")], rows)


def _margin(found: Margin, cost: float | None, standardised: bool) -> Iterator[Step]:
    yield say(
        "The classes are coded $y_i = -1$ and $y_i = 1${}.", ", and the columns standardised" * standardised
    )
    if cost is None:
        yield line("J = w'*w/2", "minimised subject to $y_i*(w'*x_i + b) >= 1$; the margin is $1/norm(w)$")
    else:
        objective = "J = w'*w/2 + C*sum(max(0, 1 - y_i*(w'*x_i + b)))"
        yield line(objective, "minimised; rows may cross the margin $1/norm(w)$ at a cost $C$ = {}", cost)
    yield say("With a multiplier $alpha_i$ for each row, the Lagrangian is least in $w$ as follows.")
    yield from derived("w vector(p); find ArgMin[w'*w/2 - sum(alpha_i*(y_i*(x_i'*w + b) - 1)), w]")
    yield line("sum(alpha_i*y_i) = 0", "it is linear in $b$, and so is bounded only where this holds")
    bounds = "alpha_i >= 0" if cost is None else "0 <= alpha_i <= C"
    yield line("G = sum(alpha_i) - norm(sum(alpha_i*y_i*x_i))^2/2", f"the dual, maximised over ${bounds}$")
    yield say(
        "An interior point method solves both at once. The support vectors are the rows with $alpha_i > 0$."
    )
    template = "Check: no $G$ exceeds any $J$, and here they meet, at {} and {}."
    yield checked(
        abs(found.primal - found.dual) <= 1e-6 * found.primal,
        template,
        number(found.dual, 9),
        number(found.primal, 9),
    )


def _boosting(fit: Fit) -> Iterator[Step]:
    yield line(
        "J = mean(exp(-y_i*F_i))", "the exponential loss of the weighted vote $F$, for classes $-1$ and $1$"
    )
    yield line("w_i = exp(-y_i*F_i)/(n*J)", "each row's weight, large where the vote so far is wrong")
    yield line(
        "epsilon = sum(w_i*1(h_i != y_i))", "each round takes the stump $h$ with the least weighted error"
    )
    yield say("When $F$ becomes $F + alpha*h$, the loss is multiplied by $Q(alpha)$.")
    yield from derived(
        "0 < epsilon < 1/2; find ArgMin[(1 - epsilon)*exp(-alpha) + epsilon*exp(alpha), alpha]"
    )
    errors = np.array([each.error for each in fit.rounds or ()])
    if len(errors) and not errors[-1]:
        yield say("One stump makes no error. Its ideal weight is infinite, so it gets 1 and the rounds stop.")
        return
    product = float(np.prod(2 * np.sqrt(errors * (1 - errors))))
    template = "Check: each round multiplies the loss by $2*sqrt(epsilon*(1 - epsilon))$, which gives {}."
    yield checked(bool(np.isclose(product, fit.objective or 0.0, rtol=1e-8, atol=0)), template, product)


def _validation(errors: tuple[float, ...], task: Task) -> Iterator[Step]:
    yield say(
        "The rows are shuffled (seed {}) into {} folds. Each is predicted by a fit to the others, with any scaling, "
        "selection or choice of penalty made again from those alone.",
        task.options.seed,
        len(errors),
    )
    yield table("Held-out errors", ["fold", "error"], abridged(list(enumerate(errors, 1))))
