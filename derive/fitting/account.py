"""How a fit was reached: the method's formulas, this table's numbers, and a check that they are optimal."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from derive.fitting.estimators import MEASURES, Estimate, Task
from derive.fitting.prose import abridged, checked, line, number, prose, say, section, table
from derive.fitting.results import Fit
from derive.steps import Step
from numeric.margin import Margin
from numeric.selection import charge

SHOWN_COLUMNS = 6
SHOWN_ROWS = 10_000
"""Past this many rows, a figure that is only for show is not worth a second pass."""
LIKELIHOODS = {
    "logistic": ("sum(y_i*eta_i - log(1 + exp(eta_i)))", "mu_i = logistic(eta_i)", "w_i = mu_i*(1 - mu_i)"),
    "poisson": ("sum(y_i*eta_i - exp(eta_i) - log(y_i!))", "mu_i = exp(eta_i)", "w_i = mu_i"),
}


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


def _misfit(task: Task) -> str:
    return "R(beta)" if task.options.model == "linear" else "D(beta)"


def _objective(task: Task) -> Iterator[Step]:
    rows, columns = task.X.shape
    yield say("$X$ has a row $x_i$ for each of the {} observations, and {} columns.", rows, columns)
    if task.options.model == "linear":
        yield line("R(beta) = norm(y - X*beta)^2", "the residual sum of squares (RSS)")
    else:
        likelihood, mean, _ = LIKELIHOODS[task.options.model]
        yield line("eta = X*beta", "the linear predictor")
        yield line(mean, "the mean of $Y_i$")
        yield line(f"ell(beta) = {likelihood}", "the log-likelihood")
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
    yield line("diff(R(beta), beta) = -2*X'*(y - X*beta)", "the gradient")
    yield line("X'*X*hat(beta) = X'*y", "set it to zero: the normal equations")
    if len(names) <= SHOWN_COLUMNS and len(task.y) <= SHOWN_ROWS:
        entries = np.column_stack([task.X.T @ task.X, task.X.T @ task.y]).tolist()
        rows = [[name, *row] for name, row in zip(names, entries, strict=True)]
        yield table("The normal equations", [prose("$X'*X$"), *names, prose("$X'*y$")], rows)
    by_cholesky = found.basis is not None and found.basis.by_cholesky
    method = "Cholesky factorisation" if by_cholesky else "QR factorisation, refined in doubled precision"
    yield line("hat(beta) = inv(X'*X)*X'*y", "the columns are independent; computed by {}", method)
    yield _stationary(task, found)


def _reweighting(task: Task, found: Estimate, names: list[str]) -> Iterator[Step]:
    yield line("diff(ell(beta), beta) = X'*(y - mu)", "the score, whose root has no closed form")
    yield line(
        LIKELIHOODS[task.options.model][2],
        "the variance of $Y_i$; with $W = diag(w)$ the Hessian is $-X'*W*X$",
    )
    yield line("z_i = eta_i + (y_i - mu_i)/w_i", "the working response")
    yield line("beta_{t + 1} = inv(X'*W*X)*X'*W*z", "Newton's step is a weighted regression of $z$ on $X$")
    shown = names[:SHOWN_COLUMNS]
    rows = [
        (at, *each.coefficients[: len(shown)].tolist(), number(each.deviance, 10))
        for at, each in enumerate(found.iterates)
    ]
    yield table("Iterations", [prose("$t$"), *shown, "deviance"], abridged(rows))
    yield _stationary(task, found)


def _tests(task: Task, fit: Fit) -> Iterator[Step]:
    if fit.model == "linear":
        yield line(
            "s^2 = R(hat(beta))/(n - p)", "here {}/{} = {}", fit.deviance, fit.df, (fit.residual_sd or 0) ** 2
        )
        yield line("V = s^2*inv(X'*X)", "its diagonal holds the squared standard errors $s_j^2$")
        yield line(
            "t_j = hat(beta_j)/s_j",
            "if $beta_j = 0$ and the errors are normal, Student's t on {} degrees of freedom",
            fit.df,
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
    slopes = found.coefficients[task.intercept :] * problem.scales()
    if problem.power == 2:
        yield line(
            "hat(beta) = inv(X'*X + lambda*I)*X'*y",
            "the gradient $-2*X'*(y - X*beta) + 2*lambda*beta$ is zero",
        )
        excess = np.abs(gradient + 2 * penalty * slopes)
    else:
        yield line(
            "h_j = c_j'*(y - X*beta + c_j*beta_j)", "column $c_j$ against what the other columns leave"
        )
        yield line(
            "beta_j = sign(h_j)*max(abs(h_j) - lambda/2, 0)/(c_j'*c_j)",
            "the soft threshold, a coordinate at a time",
        )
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
        yield line("Q = w'*w/2", "minimised subject to $y_i*(w'*x_i + b) >= 1$; the margin is $1/norm(w)$")
    else:
        objective = "Q = w'*w/2 + C*sum(max(0, 1 - y_i*(w'*x_i + b)))"
        yield line(objective, "minimised; rows may cross the margin $1/norm(w)$ at a cost $C$ = {}", cost)
    yield line(
        "w = sum(alpha_i*y_i*x_i)",
        "the Lagrangian is stationary in $w$, and in $b$ when $sum(alpha_i*y_i) = 0$",
    )
    bounds = "alpha_i >= 0" if cost is None else "0 <= alpha_i <= C"
    yield line("G = sum(alpha_i) - norm(sum(alpha_i*y_i*x_i))^2/2", f"the dual, maximised over ${bounds}$")
    yield say(
        "An interior point method solves both at once. The support vectors are the rows with $alpha_i > 0$."
    )
    template = "Check: no $G$ exceeds any $Q$, and here they meet, at {} and {}."
    yield checked(
        abs(found.primal - found.dual) <= 1e-6 * found.primal,
        template,
        number(found.dual, 9),
        number(found.primal, 9),
    )


def _boosting(fit: Fit) -> Iterator[Step]:
    yield line(
        "Q = mean(exp(-y_i*F_i))", "the exponential loss of the weighted vote $F$, for classes $-1$ and $1$"
    )
    yield line("w_i = exp(-y_i*F_i)/(n*Q)", "each row's weight, large where the vote so far is wrong")
    yield line(
        "epsilon = sum(w_i*1(h_i != y_i))", "each round takes the stump $h$ with the least weighted error"
    )
    yield line(
        "alpha = log((1 - epsilon)/epsilon)/2",
        "the weight that lowers the loss most; $F$ becomes $F + alpha*h$",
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
