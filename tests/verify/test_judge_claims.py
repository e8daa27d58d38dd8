"""Each row is a problem, a line that holds in it, and a near miss that does not."""

import pytest

from derive.model.build import read_problem
from derive.syntax.parser import parse
from derive.verify.judge import judge

NORMAL = "X_i ~ Normal(mu, sigma^2)"
BERNOULLI = "X_i ~ Bernoulli(p)"
MOMENTS = "E[X_i] = mu; Var[X_i] = sigma^2"
SPREAD = "sum((X_i - mean(X_i))^2)"
TWO = f"{NORMAL}; Y_j ~ Normal(nu, tau^2), j = 1..m"
LINE = "Y_i ~ Normal(alpha + beta*x_i, sigma^2)"
DESIGN = "X matrix(n, p); beta vector(p); Y ~ Normal(X*beta, sigma^2*I)"

# fmt: off
ALGEBRA = [
    ("", "(a + b)^2", "a^2 + 2*a*b + b^2", "a^2 + b^2"),
    ("", "sqrt(a^2)", "abs(a)", "a"),
    ("", "log((x - mu)^2)", "2*log(abs(x - mu))", "log(abs(x - mu))"),
    ("", "1e-7*3", "0.0000003", "0.0000001"),
    ("", "1 - Phi(30)", "Phi(-30)", "0"),
    ("", "1 - Phi(30)", "Phi(-30)", "2*Phi(-30)"),
    ("", "sum(x_i - bar(x))", "0", "1e-30"),
    ("", "sum((x_i - mean(x_i))^2)", "sum(x_i^2) - n*bar(x)^2", "2*sum((x_i - mean(x_i))^2)"),
    ("", "sum(x_i*x_j, i < j)", "(sum(x_i)^2 - sum(x_i^2))/2", "sum(x_i)^2 - sum(x_i^2)"),
    ("", "sum(i, i = 1..n)", "n*(n + 1)/2", "n*(n - 1)/2"),
    ("", "sum(mu)", "n*mu", "mu"),
    ("", "x_1 + ... + x_n", "n*mean(x_i)", "mean(x_i)"),
    (NORMAL, "sum(X_i)", "sum(x_i)", "sum(abs(x_i))"),
    (NORMAL, "X_(1) + X_(n)", "min(x_i) + max(x_i)", "2*median(x_i)"),
    (BERNOULLI, "sum(x_i^2)", "sum(x_i)", "n"),
    ("X_i ~ Poisson(lambda)", "log(prod(x_i!))", "sum(log(x_i!))", "0"),
    ("X_i ~ Uniform(0, theta)", "prod(1(x_i < theta))", "1", "0"),
    ("X_i ~ Categorical(p_1, p_2, p_3)", "sum(p_j, j = 1..3)", "1", "3*p_1"),
    (TWO, "sum(y_j) + sum(x_i)", "m*bar(y) + n*bar(x)", "n*bar(y) + n*bar(x)"),
    ("sum(w_i) = 1", "sum(w_i*c)", "c", "n*c"),
    (f"{NORMAL}; Y_i = X_i - mean(X_i)", "Y_1", "X_1 - bar(X)", "0"),
    (NORMAL, "LogLik", "-n/2*log(2*pi*sigma^2) - sum((x_i - mu)^2)/(2*sigma^2)", "-n/2*log(sigma^2)"),
    (NORMAL, "Score[sigma^2]", "-n/(2*sigma^2) + sum((x_i - mu)^2)/(2*sigma^4)", "-n/sigma"),
    (NORMAL, "Hessian[mu, sigma^2]", "-sum(x_i - mu)/sigma^4", "-sum(x_i - mu)/sigma^2"),
    (NORMAL, "Score", "(sum(x_i - mu)/sigma^2, (sum((x_i - mu)^2)/sigma^2 - n)/(2*sigma^2))", "(0, 0)"),
    (LINE, "Score[beta]", "sum(x_i*(y_i - alpha - beta*x_i))/sigma^2", "sum(y_i - alpha - beta*x_i)/sigma^2"),
    ("X_i ~ Laplace(mu, b)", "Score[mu]", "sum(sign(x_i - mu))/b", "n/b"),
    ("X_i ~ Gamma(a, b)", "Hessian[a, a]", "-n*trigamma(a)", "-n*digamma(a)"),
    ("X_i ~ Normal(0, sigma^2); sigma^2 ~ InverseGamma(3, 2)", "diff(log(sigma), sigma^2)", "1/(2*sigma^2)", "1/sigma"),
    ("g(t) = t^3", "g'(2) + g(a)", "12 + a^3", "8 + a^3"),
    ("", "diff(sum(x_i^2), x_1)", "2*x_1", "sum(2*x_i)"),
    ("a > 0", "integral(x^(a - 1)*exp(-x), x = 0..oo)", "Gamma(a)", "Gamma(a + 1)"),
    ("", "integral(exp(-(x - 100)^2/2), x = -oo..oo)", "sqrt(2*pi)", "0"),
    ("a > 1", "integral(1/(a + cos(x)), x = 0..2*pi)", "2*pi/sqrt(a^2 - 1)", "0"),
    ("", "integral(integral(8*x*y, y = x..1), x = 0..1)", "1", "2"),
    ("", "integral(x/(1 + x^2), x = 0..oo)", "oo", "1"),
    ("", "integral(abs(x - a)*exp(-x^2), x = a - 1..a)", "integral((a - x)*exp(-x^2), x = a - 1..a)", "0"),
    ("", "sum(200^k*exp(-200)/k!, k = 0..oo)", "1", "0"),
    ("", "sum((k - 5)^2*5^k*exp(-5)/k!, k = 0..oo)", "5", "2.2025"),
    ("", "sum(1/k^2, k = 1..oo)", "pi^2/6", "1.6449"),
    ("0 < p < 1", "Limit[p^n, n -> oo]", "0", "p"),
    ("", "Limit[(1 + a/n)^n, n -> oo]", "exp(a)", "1"),
    (MOMENTS, f"Limit[{SPREAD}/(n - 1), n -> oo]", "sigma^2", "sigma^2 + mu^2"),
    ("X_i ~ Uniform(0, theta); T = max(x_i)", "Limit[T, n -> oo]", "theta", "theta/2"),
    ("", "between(sqrt(2*pi)*Phi(z) - z*exp(-z^2/2), z = 0..oo)", "sqrt(pi/2)", "0"),
    ("", "CDF[StudentT(1), x]", "1/2 + atan(x)/pi", "Phi(x)"),
    ("", "Quantile[Exponential(mean=2), 0.5]", "2*log(2)", "log(2)/2"),
]
EXPECTATIONS = [
    (BERNOULLI, "Var[mean(X_i)]", "p*(1 - p)/n", "p*(1 - p)/n^2"),
    (BERNOULLI, "Fisher[p]", "n/(p*(1 - p))", "1/(p*(1 - p))"),
    (BERNOULLI, "P(sum(X_i) >= 1)", "1 - (1 - p)^n", "1 - p^n"),
    (NORMAL, f"Var[{SPREAD}/(n - 1)]", "2*sigma^4/(n - 1)", "2*sigma^4/n"),
    (NORMAL, "Cov[X_1 - mean(X_i), mean(X_i)]", "0", "sigma^2/n"),
    (NORMAL, "E[sum((x_i - mu)^2)]", "sum(Var[X_i])", "sigma^2"),
    (NORMAL, "P(mean(X_i) > c)", "1 - Phi(sqrt(n)*(c - mu)/sigma)", "1 - Phi((c - mu)/sigma)"),
    (NORMAL, "Fisher[sigma^2]", "n/(2*sigma^4)", "2*n/sigma^2"),
    (TWO, "Var[mean(X_i) - mean(Y_j)]", "sigma^2/n + tau^2/m", "sigma^2/n + tau^2/n"),
    (LINE, "Var[sum(x_i*Y_i)]", "sum(x_i^2*Var[Y_i])", "sigma^2*sum(x_i)^2"),
    (MOMENTS, f"E[{SPREAD}]", "(n - 1)*sigma^2", "n*sigma^2"),
    (MOMENTS, "Cov[X_1, X_2]", "0", "sigma^2"),
    ("E[X_i] = 0; E[X_i^2] = v; E[X_i^4] = q; v > 0", f"Var[{SPREAD}/(n - 1)]", "q/n - v^2*(n - 3)/(n*(n - 1))", "2*v^2/(n - 1)"),
    ("Var[X] = 4; Var[Y] = 9; Cov[X, Y] = 2", "Var[3*X - Y]", "33", "41"),
    ("E[X] = a; E[Y] = b; X, Y independent", "E[X*Y]", "a*b", "a + b"),
    ("E[X] = a; E[Y] = b", "E[E[Y | X]]", "b", "E[X*Y]/a"),
    ("P(D) = 0.01; P(T | D) = 0.9; P(T | not D) = 0.1", "P(D | T)", "1/12", "0.9"),
    ("P(A) = 0.3; P(B) = 0", "P(A or B)", "0.3", "0.7"),
    ("", "P(A or B)", "P(A) + P(B) - P(A and B)", "P(A) + P(B)"),
    ("X_i ~ Exponential(lambda); n > 2", "Var[1/mean(X_i)]", "n^2*lambda^2/((n - 1)^2*(n - 2))", "lambda^2/n"),
    ("X_i ~ pdf(theta*x^(theta - 1), 0 < x < 1); theta > 0", "E[-n/sum(log(X_i))]", "n*theta/(n - 1)", "theta"),
    ("X_i ~ Gamma(a, b)", "Cov[sum(X_i), sum(log(X_i))]", "n/b", "n*a/b"),
    ("X_i ~ Poisson(lambda)", "E[exp(-mean(X_i))]", "exp(n*lambda*(exp(-1/n) - 1))", "exp(-lambda)"),
    ("X_i ~ Uniform(0, theta)", "Cov[min(X_i), max(X_i)]", "theta^2/((n + 1)^2*(n + 2))", "0"),
    ("X_i ~ Uniform(0, 1)", "E[X_(k)]", "k/(n + 1)", "k/n"),
    ("X_i ~ pdf(exp(-(x - theta)), x >= theta)", "MSE[min(X_i), theta]", "2/n^2", "1/n^2"),
    ("X ~ Exponential(a); Y ~ Exponential(b)", "P(X > 2*Y)", "b/(b + 2*a)", "a/(b + 2*a)"),
    ("X ~ Exponential(a); Y ~ Exponential(b)", "E[abs(X - Y)]", "(a^2 + b^2)/(a*b*(a + b))", "abs(1/a - 1/b)"),
    ("X ~ Exponential(lambda); t < lambda", "MGF[X, t]", "lambda/(lambda - t)", "lambda/(lambda + t)"),
    ("X ~ Exponential(lambda); Y = sqrt(X); y > 0", "Density[Y, y]", "2*lambda*y*exp(-lambda*y^2)", "lambda*exp(-lambda*y^2)"),
    ("X ~ Poisson(lambda)", "E[X | X > 0]", "lambda/(1 - exp(-lambda))", "lambda"),
    ("X ~ Binomial(1000, 1/2)", "P(X <= 469)", "CDF[Binomial(1000, 1/2), 469]", "CDF[Binomial(1000, 1/2), 468]"),
    ("X ~ StudentT(5)", "Var[X]", "5/3", "1"),
    ("X ~ Cauchy(0, 1)", "E[abs(X)]", "oo", "0"),
    ("X ~ Cauchy(0, 1)", "P(X > 1)", "1/4", "E[X]"),
    ("Z ~ Normal(0, 1)", "E[Phi(Z - a)]", "Phi(-a/sqrt(2))", "E[1/Z]"),
    ("X ~ Geometric(1/2); Y ~ Geometric(1/2)", "P(X + Y = 3)", "1/4", "1/8"),
    ("(X, Y) ~ pdf(15*x^2*y, 0 < x < y < 1)", "P(X + Y < 1)", "5/64", "1/16"),
    ("(X, Y) ~ pdf(15*x^2*y, 0 < x < y < 1)", "E[X | Y]", "3*Y/4", "Y/2"),
    ("(X, Y) ~ pdf(lambda^2*exp(-lambda*y), 0 < x < y < oo); lambda > 0", "Corr[X, Y]", "1/sqrt(2)", "1/2"),
    ("(X, Y) ~ pmf((0, 0): 0.1, (0, 1): 0.2, (1, 1): 0.7)", "Cov[X, Y]", "0.07", "0"),
    ("N ~ Poisson(lambda); Y | N ~ Binomial(N, p)", "Var[Y]", "E[Var[Y | N]] + Var[E[Y | N]]", "lambda*p*(1 - p)"),
    ("X ~ Normal(mu, sigma^2); Y | X ~ Normal(X, tau^2)", "E[X | Y]", "(mu/sigma^2 + Y/tau^2)/(1/sigma^2 + 1/tau^2)", "Y"),
    ("X ~ Normal(0, 1); W ~ Normal(0, 1); Y = X + W", "E[X | Y = 3]", "3/2", "3"),
    ("X ~ Uniform(0, 3); Y | X ~ Uniform(0, X)", "P(Y < 0.8)", "0.8/3*(1 + log(3/0.8))", "0.8/3"),
    ("Y ~ Mixture(w: Normal(a, 1), 1 - w: Normal(b, 4))", "E[Y^2]", "w*(a^2 + 1) + (1 - w)*(b^2 + 4)", "E[Y]^2"),
    (f"{BERNOULLI}; p ~ Beta(a, b)", "E[p | X]", "(a + sum(x_i))/(a + b + n)", "mean(x_i)"),
    (f"{BERNOULLI}; p ~ Beta(a, b)", "P(X_{n+1} = 1 | X)", "(a + sum(x_i))/(a + b + n)", "a/(a + b)"),
    ("X_i ~ Normal(mu, 4); mu ~ Flat", "Var[mu | X]", "4/n", "4"),
    ("X_i ~ Uniform(0, theta); theta ~ Pareto(0.1, 2)", "E[theta | X]", "(n + 2)*max(x_i)/(n + 1)", "max(x_i)"),
    (f"{NORMAL}; mu ~ Normal(0, tau^2)", "Var[mean(X_i)]", "tau^2 + sigma^2/n", "sigma^2/n"),
    ("X_i ~ Categorical(p_1, p_2, p_3); (p_1, p_2, p_3) ~ Dirichlet(2, 3, 1)", "E[p_2 | X]", "(3 + sum(1(x_i = 2)))/(6 + n)", "1/2"),
    ("X ~ Uniform(-theta, theta)", "E[X]", "0", "1e-6"),
    (NORMAL, "E[sum(X_i - mean(X_i))]", "0", "sigma"),
    ("X ~ Normal(mu, sigma^2)", "Var[exp(X)]", "E[exp(2*X)] - E[exp(X)]^2", "exp(sigma^2)"),
    (NORMAL, f"E[sqrt({SPREAD})] - sigma", "sigma*(sqrt(2)*Gamma(n/2)/Gamma((n - 1)/2) - 1)", "sigma*(sqrt(n - 1) - 1)"),
    ("X_i ~ Poisson(lambda)", "MGF[sum(X_i), t]", "exp(n*lambda*(exp(t) - 1))", "exp(lambda*(exp(t) - 1))"),
    ("X_i ~ Geometric(p)", "P(X_i = x)", "(1 - p)^(x - 1)*p", "(1 - p)^x*p"),
    ("X_i ~ Cauchy(theta, 1)", "E[mean(X_i)]", "E[sum(X_i)]/n", "theta"),
    ("X_i ~ Exponential(b); c > 0", "P(mean(X_i) < c)", "CDF[Gamma(n, n*b), c]", "CDF[Gamma(n, b), c]"),
    ("X_i ~ Gamma(2, b)", "E[min(X_i)]", "integral((1 + b*x)^n*exp(-n*b*x), x = 0..oo)", "2/(n*b)"),
    ("N ~ Poisson(a); X_i ~ Exponential(b)", "Var[sum(X_i, i = 1..N)]", "2*a/b^2", "a/b^2"),
    ("N ~ Poisson(a); X_i ~ Exponential(b)", "E[sum(X_i, i = 1..N) | N]", "N/b", "a/b"),
    ("E[Y | X] = 2*X; Var[Y | X] = X^2; E[X] = 1; Var[X] = 3", "Var[Y]", "16", "12"),
    ("P(A) = 0.2; P(B) = 0.3; P(C) = 0.5; A, B, C disjoint; P(D | A) = 0.1; P(D | B) = 0.2; P(D | C) = 0.4", "P(D)", "0.28", "0.7"),
    ("X ~ Uniform(0, 1)", "P(X = 0.5)", "0", "1/2"),
    ("Z ~ Normal(0, 1)", "P((Z - 0.3)^2 < 0.0001)", "Phi(0.31) - Phi(0.29)", "0"),
    (MOMENTS, "Var[sum(X_i - mean(X_i))]", "Var[0]", "sigma^2"),
    (f"{MOMENTS}; Cov[X_i, X_j] = c", "Var[sum(X_i)]", "n*sigma^2 + n*(n - 1)*c", "n*sigma^2"),
    ("X_i ~ Uniform(-theta, theta)", "E[max(abs(X_i))]", "n*theta/(n + 1)", "theta/2"),
    ("", "integral(integral(integral(exp(-x - y - z), x = y + z..oo), y = 0..oo), z = 0..oo)", "1/4", "1"),
    ("X ~ Uniform(0, 1); Y ~ Uniform(0, 1); 0 < w < 1", "Density[max(X, Y), w]", "2*w", "w"),
    ("(X_i, Y_i) ~ pdf(x + y, 0 < x < 1, 0 < y < 1)", "Cov[mean(X_i), mean(Y_i)]", "-1/(144*n)", "0"),
    ("X_i ~ Normal(0, 1); Y_i | X_i ~ Normal(b*X_i, s^2)", "Var[mean(X_i*Y_i)]", "(2*b^2 + s^2)/n", "s^2/n"),
    ("", "between(sqrt(2*pi)*Phi(x) - x*exp(-x^2/2), x = 1..oo)", "sqrt(2*pi)*Phi(-1) + exp(-1/2)", "1"),
]
MATRICES = [
    (DESIGN, "diff(norm(y - X*beta)^2, beta)", "-2*X'*(y - X*beta)", "2*X'*(y - X*beta)"),
    (DESIGN, "diff((y - X*beta)'*(y - X*beta), beta, beta)", "2*X'*X", "2*X*X'"),
    (DESIGN, "tr(I - X*inv(X'*X)*X')", "n - p", "n"),
    (DESIGN, "Var[inv(X'*X)*X'*Y]", "sigma^2*inv(X'*X)", "sigma^2*X'*X"),
    (DESIGN, "E[Y'*(I - X*inv(X'*X)*X')*Y]", "(n - p)*sigma^2", "n*sigma^2"),
    (DESIGN, "LogLik", "-n/2*log(2*pi*sigma^2) - norm(y - X*beta)^2/(2*sigma^2)", "-norm(y - X*beta)^2/(2*sigma^2)"),
    (DESIGN, "sum(x_i*(y_i - x_i'*beta))", "X'*(y - X*beta)", "X'*y"),
    ("A matrix(n, n); B matrix(n, n)", "inv(A*B)", "inv(B)*inv(A)", "inv(A)*inv(B)"),
    ("X matrix(n, p); beta vector(p); Y ~ Bernoulli(logistic(X*beta))", "Score[beta]", "X'*(y - logistic(X*beta))", "X'*y"),
    (f"{DESIGN}; Z matrix(n, q)", "(Z'*X*beta)'", "beta'*X'*Z", "Z'*X*beta"),
    ("X matrix(n, p); beta vector(p); V matrix(n, n); Y ~ Normal(X*beta, V)", "Score[beta]", "X'*inv(V)*(y - X*beta)", "X'*(y - X*beta)"),
    ("X matrix(n, p); beta vector(p); V matrix(n, n); Y ~ Normal(X*beta, V)", "Var[X'*Y]", "X'*V*X", "X'*X"),
]
LAWS = [
    (NORMAL, f"{SPREAD}/sigma^2", "ChiSquared(n - 1)", "ChiSquared(n)"),
    (NORMAL, "mean(X_i)", "Normal(mu, sigma^2/n)", "Normal(mu, sigma^2)"),
    (BERNOULLI, "sum(X_i)", "Binomial(n, p)", "Poisson(n*p)"),
    ("X_i ~ Exponential(lambda)", "min(X_i)", "Exponential(n*lambda)", "Exponential(lambda/n)"),
    ("U ~ Uniform(0, 1)", "-log(U)", "Exponential(1)", "Exponential(2)"),
    ("X ~ Normal(0, 1); Y ~ Normal(0, 1)", "X/Y", "Cauchy(0, 1)", "Normal(0, 1)"),
    ("X_i ~ Poisson(lambda); lambda ~ Gamma(a, b)", "Distribution[lambda | X]", "Gamma(a + sum(x_i), b + n)", "Gamma(a + sum(x_i), b + 1)"),
    (DESIGN, "X'*Y", "Normal(X'*X*beta, sigma^2*X'*X)", "Normal(X'*X*beta, sigma^2*I)"),
    ("X ~ Pareto(c, a)", "X/c", "Pareto(1, a)", "Pareto(c, a)"),
    (NORMAL, f"(mean(X_i) - mu)/sqrt({SPREAD}/(n*(n - 1)))", "StudentT(n - 1)", "StudentT(n)"),
    ("X_i ~ Exponential(lambda)", "1/mean(X_i)", "InverseGamma(n, n*lambda)", "InverseGamma(n, lambda)"),
    ("X ~ Uniform(0, 1)", "X^2", "pdf(1/(2*sqrt(y)), 0 < y < 1)", "pdf(2*y, 0 < y < 1)"),
    ("X ~ Cauchy(0, 1)", "X^2", "F(1, 1)", "F(1, 2)"),
    ("X ~ Exponential(t); t ~ Uniform(0, 2)", "Distribution[t | X]", "propto(t*exp(-x*t), 0 < t < 2)", "propto(t, 0 < t < 2)"),
]
OTHER_SIGNS = [
    ("", "a^2 + b^2 >= 2*a*b", "a^2 >= a"),
    ("0 < p < 1", "p*(1 - p) <= 1/4", "p*(1 - p) < 0.24"),
    (NORMAL, "-n/sigma^2 < 0", "mean(x_i) > 0"),
    (NORMAL, "min(x_i) <= mean(x_i) <= max(x_i)", "min(x_i) <= mean(x_i) <= median(x_i)"),
    (BERNOULLI, "Likelihood propto (p/(1 - p))^sum(x_i)*(1 - p)^n", "Likelihood propto p^sum(x_i)"),
    ("X_i ~ Poisson(lambda)", "LogLik = sum(x_i)*log(lambda) - n*lambda + const", "LogLik = sum(x_i)*log(lambda) - lambda + const"),
    ("", "2/3 approx 0.67", "2/3 approx 0.68"),
]
# fmt: on

ROWS = [
    *(
        (text, f"{left} = {right}", f"{left} = {wrong}")
        for text, left, right, wrong in ALGEBRA + EXPECTATIONS + MATRICES
    ),
    *((text, f"{left} ~ {right}", f"{left} ~ {wrong}") for text, left, right, wrong in LAWS),
    *OTHER_SIGNS,
]


@pytest.mark.parametrize(("text", "true", "false"), ROWS, ids=[row[1] for row in ROWS])
def test_a_true_line_is_confirmed_and_its_near_miss_refuted(text, true, false):
    problem = read_problem(f"{text}\nfind 1")
    assert judge(parse(true), problem).holds is True
    assert judge(parse(false), problem).holds is False
