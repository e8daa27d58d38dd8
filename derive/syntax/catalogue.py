"""The named families, as data in the user's notation. One test checks every stated fact against the density."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Family:
    """`keywords` gives, for each keyword, the parameter that it sets and how, in terms of its value `v`.

    A mean or variance exists where its `_needs` holds. The density and the cdf are in `x`.
    """

    name: str
    parameters: str
    density: str
    support: str
    assumptions: str = ""
    keywords: Mapping[str, str] = field(default_factory=dict)
    aliases: str = ""
    mean: str = ""
    variance: str = ""
    mean_needs: str = ""
    variance_needs: str = ""
    cdf: str = ""
    whole: str = ""
    """The parameters that are whole numbers."""

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(self.parameters.split())})"

    def setting(self, keyword: str) -> tuple[str, str] | None:
        """The parameter that a keyword or its own name sets, and its formula in `v`."""
        rules = {**{name: f"{name} = v" for name in self.parameters.split()}, **self.keywords}
        parameter, _, formula = rules.get(keyword, rules.get(keyword.lower(), "")).partition(" = ")
        return (parameter, formula) if formula else None

    @property
    def discrete(self) -> bool:
        return self.support.startswith("x =")


_LOCATION_SCALE = {"location": "mu = v", "loc": "mu = v", "scale": "s = v"}
_NORMAL_SPREAD = {
    **dict.fromkeys(("variance", "var"), "s2 = v"),
    **dict.fromkeys(("sd", "sigma", "scale", "std"), "s2 = v^2"),
    "precision": "s2 = 1/v",
}

_FAMILIES = (
    Family(
        "Bernoulli",
        "p",
        density="p^x*(1 - p)^(1 - x)",
        support="x = 0..1",
        assumptions="0 <= p <= 1",
        keywords={"prob": "p = v", "mean": "p = v"},
        aliases="Ber Bern",
        mean="p",
        variance="p*(1 - p)",
    ),
    Family(
        "Binomial",
        "n p",
        density="binomial(n, x)*p^x*(1 - p)^(n - x)",
        support="x = 0..n",
        assumptions="n >= 0; 0 <= p <= 1",
        keywords={"size": "n = v", "trials": "n = v", "prob": "p = v"},
        aliases="Bin Binom B",
        mean="n*p",
        variance="n*p*(1 - p)",
        whole="n",
    ),
    Family(
        "Poisson",
        "lambda",
        density="lambda^x*exp(-lambda)/factorial(x)",
        support="x = 0..oo",
        assumptions="lambda >= 0",
        keywords={"rate": "lambda = v", "mean": "lambda = v", "mu": "lambda = v"},
        aliases="Pois Poi Po",
        mean="lambda",
        variance="lambda",
    ),
    Family(
        "Geometric",
        "p",
        density="p*(1 - p)^(x - 1)",
        support="x = 1..oo",
        assumptions="0 < p <= 1",
        keywords={"prob": "p = v", "mean": "p = 1/v"},
        aliases="Geom Geo",
        mean="1/p",
        variance="(1 - p)/p^2",
        cdf="1 - (1 - p)^x",
    ),
    Family(
        "NegativeBinomial",
        "r p",
        density="binomial(x + r - 1, x)*p^r*(1 - p)^x",
        support="x = 0..oo",
        assumptions="r > 0; 0 < p <= 1",
        keywords={"size": "r = v", "successes": "r = v", "prob": "p = v", "mean": "p = r/(r + v)"},
        aliases="NegBin NB NBin NegBinom NegBinomial NBinom",
        mean="r*(1 - p)/p",
        variance="r*(1 - p)/p^2",
    ),
    Family(
        "DiscreteUniform",
        "a b",
        density="1/(b - a + 1)",
        support="x = a..b",
        assumptions="a <= b",
        keywords={"min": "a = v", "max": "b = v"},
        aliases="DUnif DiscUnif",
        mean="(a + b)/2",
        variance="((b - a + 1)^2 - 1)/12",
        cdf="(x - a + 1)/(b - a + 1)",
        whole="a b",
    ),
    Family(
        "Hypergeometric",
        "N K n",
        density="binomial(K, x)*binomial(N - K, n - x)/binomial(N, n)",
        support="x = max(0, n + K - N)..min(n, K)",
        assumptions="0 <= K <= N; 0 <= n <= N",
        keywords={"population": "N = v", "successes": "K = v", "draws": "n = v"},
        aliases="Hypergeom HGeom HypGeo HyperGeometric",
        mean="n*K/N",
        variance="n*(K/N)*(1 - K/N)*(N - n)/(N - 1)",
        mean_needs="N > 0",
        variance_needs="N > 1",
        whole="N K n",
    ),
    Family(
        "BetaBinomial",
        "n a b",
        density="binomial(n, x)*B(x + a, n - x + b)/B(a, b)",
        support="x = 0..n",
        assumptions="n >= 0; a > 0; b > 0",
        keywords={"size": "n = v", "trials": "n = v", "alpha": "a = v", "beta": "b = v"},
        aliases="BetaBin",
        mean="n*a/(a + b)",
        variance="n*a*b*(a + b + n)/((a + b)^2*(a + b + 1))",
        whole="n",
    ),
    Family(
        "Normal",
        "mu s2",
        density="(1/sqrt(2*pi*s2))*exp(-(x - mu)^2/(2*s2))",
        support="-oo < x < oo",
        assumptions="s2 > 0",
        keywords={"mean": "mu = v", "location": "mu = v", "loc": "mu = v", **_NORMAL_SPREAD},
        aliases="N Norm Gaussian Gauss NID",
        mean="mu",
        variance="s2",
        cdf="Phi((x - mu)/sqrt(s2))",
    ),
    Family(
        "Exponential",
        "lambda",
        density="lambda*exp(-lambda*x)",
        support="x > 0",
        assumptions="lambda > 0",
        keywords={"rate": "lambda = v", "mean": "lambda = 1/v", "scale": "lambda = 1/v"},
        aliases="Exp Expo Expon",
        mean="1/lambda",
        variance="1/lambda^2",
        cdf="1 - exp(-lambda*x)",
    ),
    Family(
        "Gamma",
        "alpha beta",
        density="(beta^alpha/Gamma(alpha))*x^(alpha - 1)*exp(-beta*x)",
        support="x > 0",
        assumptions="alpha > 0; beta > 0",
        keywords={
            **dict.fromkeys(("shape", "k"), "alpha = v"),
            **dict.fromkeys(("rate", "lambda"), "beta = v"),
            **dict.fromkeys(("scale", "theta"), "beta = 1/v"),
            "mean": "beta = alpha/v",
        },
        aliases="Gam Ga Erlang",
        mean="alpha/beta",
        variance="alpha/beta^2",
    ),
    Family(
        "InverseGamma",
        "alpha beta",
        density="(beta^alpha/Gamma(alpha))*x^(-alpha - 1)*exp(-beta/x)",
        support="x > 0",
        assumptions="alpha > 0; beta > 0",
        keywords={"shape": "alpha = v", "scale": "beta = v"},
        aliases="InvGamma IG",
        mean="beta/(alpha - 1)",
        variance="beta^2/((alpha - 1)^2*(alpha - 2))",
        mean_needs="alpha > 1",
        variance_needs="alpha > 2",
    ),
    Family(
        "Beta",
        "a b",
        density="(Gamma(a + b)/(Gamma(a)*Gamma(b)))*x^(a - 1)*(1 - x)^(b - 1)",
        support="0 < x < 1",
        assumptions="a > 0; b > 0",
        keywords={"alpha": "a = v", "beta": "b = v", "shape1": "a = v", "shape2": "b = v"},
        aliases="Be",
        mean="a/(a + b)",
        variance="a*b/((a + b)^2*(a + b + 1))",
    ),
    Family(
        "Uniform",
        "a b",
        density="1/(b - a)",
        support="a < x < b",
        assumptions="a < b",
        keywords={"min": "a = v", "max": "b = v", "lower": "a = v", "upper": "b = v"},
        aliases="Unif Uni U",
        mean="(a + b)/2",
        variance="(b - a)^2/12",
        cdf="(x - a)/(b - a)",
    ),
    Family(
        "LogNormal",
        "mu s2",
        density="(1/(x*sqrt(2*pi*s2)))*exp(-(log(x) - mu)^2/(2*s2))",
        support="x > 0",
        assumptions="s2 > 0",
        keywords={"meanlog": "mu = v", "sdlog": "s2 = v^2", "sigma": "s2 = v^2", "sd": "s2 = v^2"},
        aliases="Lognormal LN LogN LogNorm",
        mean="exp(mu + s2/2)",
        variance="(exp(s2) - 1)*exp(2*mu + s2)",
        cdf="Phi((log(x) - mu)/sqrt(s2))",
    ),
    Family(
        "Laplace",
        "mu s",
        density="(1/(2*s))*exp(-abs(x - mu)/s)",
        support="-oo < x < oo",
        assumptions="s > 0",
        keywords={**_LOCATION_SCALE, "mean": "mu = v", "rate": "s = 1/v"},
        aliases="DoubleExponential",
        mean="mu",
        variance="2*s^2",
        cdf="cases(exp((x - mu)/s)/2: x < mu, 1 - exp(-(x - mu)/s)/2: x >= mu)",
    ),
    Family(
        "Cauchy",
        "mu s",
        density="s/(pi*(s^2 + (x - mu)^2))",
        support="-oo < x < oo",
        assumptions="s > 0",
        keywords=_LOCATION_SCALE,
        cdf="1/2 + atan((x - mu)/s)/pi",
    ),
    Family(
        "Logistic",
        "mu s",
        density="exp(-(x - mu)/s)/(s*(1 + exp(-(x - mu)/s))^2)",
        support="-oo < x < oo",
        assumptions="s > 0",
        keywords={**_LOCATION_SCALE, "mean": "mu = v"},
        mean="mu",
        variance="pi^2*s^2/3",
        cdf="logistic((x - mu)/s)",
    ),
    Family(
        "Pareto",
        "c alpha",
        density="alpha*c^alpha/x^(alpha + 1)",
        support="x > c",
        assumptions="c > 0; alpha > 0",
        keywords={"minimum": "c = v", "min": "c = v", "scale": "c = v", "shape": "alpha = v"},
        mean="alpha*c/(alpha - 1)",
        variance="alpha*c^2/((alpha - 1)^2*(alpha - 2))",
        mean_needs="alpha > 1",
        variance_needs="alpha > 2",
        cdf="1 - (c/x)^alpha",
    ),
    Family(
        "Weibull",
        "k lambda",
        density="(k/lambda)*(x/lambda)^(k - 1)*exp(-(x/lambda)^k)",
        support="x > 0",
        assumptions="k > 0; lambda > 0",
        keywords={"shape": "k = v", "scale": "lambda = v", "rate": "lambda = 1/v"},
        aliases="Weib",
        mean="lambda*Gamma(1 + 1/k)",
        variance="lambda^2*(Gamma(1 + 2/k) - Gamma(1 + 1/k)^2)",
        cdf="1 - exp(-(x/lambda)^k)",
    ),
    Family(
        "Rayleigh",
        "sigma",
        density="(x/sigma^2)*exp(-x^2/(2*sigma^2))",
        support="x > 0",
        assumptions="sigma > 0",
        keywords={"scale": "sigma = v"},
        mean="sigma*sqrt(pi/2)",
        variance="(4 - pi)*sigma^2/2",
        cdf="1 - exp(-x^2/(2*sigma^2))",
    ),
    Family(
        "HalfNormal",
        "sigma",
        density="(2/(sigma*sqrt(2*pi)))*exp(-x^2/(2*sigma^2))",
        support="x > 0",
        assumptions="sigma > 0",
        keywords={"scale": "sigma = v"},
        mean="sigma*sqrt(2/pi)",
        variance="sigma^2*(1 - 2/pi)",
        cdf="2*Phi(x/sigma) - 1",
    ),
    Family(
        "Maxwell",
        "a",
        density="sqrt(2/pi)*(x^2/a^3)*exp(-x^2/(2*a^2))",
        support="x > 0",
        assumptions="a > 0",
        keywords={"scale": "a = v"},
        mean="2*a*sqrt(2/pi)",
        variance="a^2*(3 - 8/pi)",
    ),
    Family(
        "InverseGaussian",
        "mu lambda",
        density="sqrt(lambda/(2*pi*x^3))*exp(-lambda*(x - mu)^2/(2*mu^2*x))",
        support="x > 0",
        assumptions="mu > 0; lambda > 0",
        keywords={"mean": "mu = v", "shape": "lambda = v"},
        aliases="InvGaussian InverseNormal",
        mean="mu",
        variance="mu^3/lambda",
    ),
    Family(
        "Gumbel",
        "mu s",
        density="(1/s)*exp(-(x - mu)/s - exp(-(x - mu)/s))",
        support="-oo < x < oo",
        assumptions="s > 0",
        keywords=_LOCATION_SCALE,
        mean="mu - s*digamma(1)",
        variance="pi^2*s^2/6",
        cdf="exp(-exp(-(x - mu)/s))",
    ),
    Family(
        "ChiSquared",
        "k",
        density="x^(k/2 - 1)*exp(-x/2)/(2^(k/2)*Gamma(k/2))",
        support="x > 0",
        assumptions="k > 0",
        keywords={"df": "k = v"},
        aliases="ChiSquare ChiSq Chi2",
        mean="k",
        variance="2*k",
    ),
    Family(
        "StudentT",
        "k",
        density="(Gamma((k + 1)/2)/(sqrt(k*pi)*Gamma(k/2)))*(1 + x^2/k)^(-(k + 1)/2)",
        support="-oo < x < oo",
        assumptions="k > 0",
        keywords={"df": "k = v"},
        aliases="T Student StudentsT",
        mean="0",
        variance="k/(k - 2)",
        mean_needs="k > 1",
        variance_needs="k > 2",
    ),
    Family(
        "NoncentralT",
        "k delta",
        density="integral(sqrt(v/k)*exp(-(x*sqrt(v/k) - delta)^2/2 - v/2)*v^(k/2 - 1), v = 0..oo)"
        "/(sqrt(2*pi)*2^(k/2)*Gamma(k/2))",
        support="-oo < x < oo",
        assumptions="k > 0",
        keywords={"df": "k = v", "ncp": "delta = v"},
    ),
    Family(
        "NoncentralChiSquared",
        "k delta",
        density="sum(exp(-delta/2)*(delta/2)^j/factorial(j)"
        "*x^(k/2 + j - 1)*exp(-x/2)/(2^(k/2 + j)*Gamma(k/2 + j)), j = 0..oo)",
        support="x > 0",
        assumptions="k > 0; delta >= 0",
        keywords={"df": "k = v", "ncp": "delta = v"},
        mean="k + delta",
        variance="2*(k + 2*delta)",
    ),
    Family(
        "NoncentralF",
        "a b delta",
        density="sum(exp(-delta/2)*(delta/2)^j/factorial(j)"
        "*(a/b)^(a/2 + j)*x^(a/2 + j - 1)*(1 + a*x/b)^(-(a + b)/2 - j)/B(a/2 + j, b/2), j = 0..oo)",
        support="x > 0",
        assumptions="a > 0; b > 0; delta >= 0",
        keywords={"df1": "a = v", "df2": "b = v", "ncp": "delta = v"},
        mean="b*(a + delta)/(a*(b - 2))",
        mean_needs="b > 2",
    ),
    Family(
        "F",
        "a b",
        density="(Gamma((a + b)/2)/(Gamma(a/2)*Gamma(b/2)))*(a/b)^(a/2)*x^(a/2 - 1)*(1 + a*x/b)^(-(a + b)/2)",
        support="x > 0",
        assumptions="a > 0; b > 0",
        keywords={"df1": "a = v", "df2": "b = v", "d1": "a = v", "d2": "b = v"},
        mean="b/(b - 2)",
        variance="2*b^2*(a + b - 2)/(a*(b - 2)^2*(b - 4))",
        mean_needs="b > 2",
        variance_needs="b > 4",
    ),
)

FAMILIES = {family.name: family for family in _FAMILIES}
LIST_FAMILIES = {
    "Categorical": "Categorical(p_1, ..., p_k)",
    "Multinomial": "Multinomial(n, p_1, ..., p_k)",
    "Dirichlet": "Dirichlet(a_1, ..., a_k)",
}
"""Those that take any number of parameters, with their signatures."""

_ALIASES = {
    **{alias: family.name for family in _FAMILIES for alias in (family.name, *family.aliases.split())},
    **{name: name for name in LIST_FAMILIES},
    "Cat": "Categorical",
    "Mult": "Multinomial",
    "Multi": "Multinomial",
    "Dir": "Dirichlet",
}
_SPELLINGS = {alias.lower(): name for alias, name in _ALIASES.items()}
KEYWORDS = frozenset(word for family in _FAMILIES for word in (*family.keywords, *family.parameters.split()))
FAMILY_WORDS = frozenset(alias for alias in _ALIASES if len(alias) > 2)
"""The spellings that name a family anywhere. A shorter one, such as N, does so only where a law must stand."""


def family_name(typed: str) -> str | None:
    """The catalogue's name for a family as typed, in any letter case."""
    return _SPELLINGS.get(typed.lower().replace("_", "").replace("-", "").replace(" ", ""))
