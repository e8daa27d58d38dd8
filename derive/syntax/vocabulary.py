"""The words and signs of the notation, in every spelling that is read."""

from __future__ import annotations

import unicodedata

from derive.syntax.catalogue import FAMILY_WORDS
from derive.syntax.questions import QUESTIONS


def _table(**spellings: str) -> dict[str, str]:
    """Each name, and the other spellings listed after it, to that name."""
    return {spelling: name for name, others in spellings.items() for spelling in (name, *others.split())}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# fmt: off
GREEK = {
    letter: spelled.lower() if letter.islower() else spelled.title()
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
    for spelled in [unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")]
}
LETTER_NAMES = frozenset({*GREEK.values(), "ell", "varpi"})
NAME_ALIASES = _table(
    oo="inf Inf infty infinity Infinity", epsilon="varepsilon", phi="varphi", theta="vartheta", rho="varrho",
    sigma="varsigma", iid="i.i.d. i.i.d IID",
)

FUNCTIONS = _table(
    log="ln Ln Log", exp="", sqrt="", abs="Abs", sign="sgn", digamma="", trigamma="", polygamma="", factorial="",
    binomial="choose", logistic="sigmoid expit", logit="", sin="", cos="", tan="", asin="arcsin", acos="arccos",
    atan="arctan", sinh="", cosh="", tanh="", erf="", floor="", ceil="ceiling", tr="trace Tr", det="", diag="",
    inv="", norm="", transpose="", indicator="", cases="", Gamma="", Phi="", Quantile="quantile", CDF="", log10="",
    log2="",
)
BRACKETLESS = _words("log exp sin cos tan asin acos atan sinh cosh tanh logit sign tr det")
REDUCTIONS = _table(sum="Sum", prod="product Prod", mean="Mean", min="Min", max="Max", median="Median med")
CALCULUS = _table(diff="derivative", integral="integrate int", between="", lim="", argmin="", argmax="")
QUESTION_WORDS = {
    **{spelling: name for name in QUESTIONS if len(name) > 1 for spelling in (name.lower(), name.upper(), name)},
    **_table(E="", P="Pr Prob prob", Var="Variance variance", Cov="Covariance", Corr="Cor cor", MoM="MME", SD="Sd",
             LogLik="LogLikelihood loglikelihood logLik", PValue="Pvalue", Distribution="Dist"),
}
ACCENTS = _table(hat="widehat", bar="overline widebar", tilde="widetilde", star="")

BARE_LAWS = _words("Flat Jeffreys")
OWN_LAWS = _words("pdf pmf cdf propto mgf")
FAMILIES = FAMILY_WORDS - {"Gamma"} | {"Mixture"} | OWN_LAWS - {"mgf"}

FUNCTION_LETTERS = _words("f g h F G L ell l")
"""Letters that are called unless they are known to be numbers."""
FACTOR_LETTERS = frozenset({*"nmkNeixyzXYZ", *GREEK.values()} - {"pi", "phi", "psi", "eta", "Lambda", "Psi"})
"""Letters that multiply a bracket unless they are known to be functions."""
INDEX_LETTERS = _words("i j k l")

DECLARATIONS = _words("known unknown independent disjoint integer symmetric positive")
CONNECTIVES = _words("and or not in if for where when with otherwise elsewhere else is are iid all given")
SHAPES = _words("matrix vector")
LABELS = _words("MSE SE se SSE SSR SST SSX SSY RSS TSS ESS SXX SXY SYY const constant level H0 H1 lik")
"""Runs of letters that are one name in LaTeX too."""

RELATIONS = _words("= != < <= > >= approx propto ~ -> in :=")
ARROWS = _words("=> <=>")
BRACKETS = {
    "(": ")", "[": "]", "{": "}", "\\{": "\\}", "floor(": "floor)", "ceil(": "ceil)", "⟨": "⟩", "begin": "end",
}

SIGNS = {
    **{sign: sign for sign in ("<=>", "=>", "->", "<=", ">=", "!=", ":=", "+-", "..", "...")},
    **{sign: sign for sign in "+-*/^_()[]{},;:|!'=<>~%&.⟨⟩"},
    "**": "^", "==": "=", "<>": "!=", "=<": "<=", "==>": "=>", "<==>": "<=>", "~=": "approx", "~~": "approx",
    "+/-": "+-", "%*%": "*", "@": "*", "−": "-", "–": "-", "—": "-", "×": "*", "·": "*", "⋅": "*", "∙": "*", "∗": "*",
    "÷": "/", "⁄": "/", "∕": "/", "±": "+-", "≤": "<=", "≥": ">=", "⩽": "<=", "⩾": ">=", "≠": "!=", "≈": "approx",
    "≃": "approx", "∝": "propto", "∼": "~", "→": "->", "∈": "in", "≔": ":=", "≡": ":=", "⇒": "=>", "⟹": "=>",
    "⇔": "<=>", "⟺": "<=>", "∴": "=>", "…": "...", "⋯": "...", "′": "'", "’": "'", "″": "''", "∣": "|", "‖": "||",
    "∩": "and", "∧": "and", "∪": "or", "∨": "or", "¬": "not",
    "⊥": "perp", "⫫": "perp", "⌊": "floor(", "⌋": "floor)", "⌈": "ceil(", "⌉": "ceil)",
}
SYMBOL_COMMANDS = {
    "∑": "sum", "∏": "prod", "∫": "int", "√": "sqrt", "∂": "partial", "∇": "nabla", "⊤": "top", "𝟙": "indicator",
}
SYMBOL_NAMES = {**GREEK, "ℓ": "ell", "ϖ": "varpi", "∞": "oo", "ℝ": "Reals", "ℕ": "Naturals", "ℤ": "Integers"}

LATEX_SIGNS = {
    spelling: sign
    for sign, spellings in {
        "*": "cdot times ast cdotp bullet", "/": "div slash", "+-": "pm", "<=": "le leq leqslant leqq",
        ">=": "ge geq geqslant geqq", "<": "lt", ">": "gt", "!=": "ne neq",
        "approx": "approx simeq cong approxeq doteq",
        "propto": "propto varpropto", "~": "sim thicksim", "->": "to rightarrow longrightarrow", "in": "in",
        ":=": "coloneqq coloneq triangleq equiv defeq", "=>": "Rightarrow Longrightarrow implies therefore",
        "<=>": "iff Leftrightarrow Longleftrightarrow leftrightarrow",
        "...": "dots ldots cdots dotsc dotsb dotsm hdots vdots ddots",
        "|": "mid vert lvert rvert", "||": "| Vert lVert rVert", "and": "cap land wedge", "or": "cup lor vee",
        "not": "neg lnot", "'": "prime", "%": "%", "\\{": "{ lbrace", "\\}": "} rbrace", "[": "lbrack", "]": "rbrack",
        "floor(": "lfloor", "floor)": "rfloor", "ceil(": "lceil", "ceil)": "rceil", "\\\\": "\\ cr newline",
        "perp": "perp indep", "choose": "choose", "over": "over", ":": "colon", "for": "forall", "because": "because",
        "⟨": "langle", "⟩": "rangle",
    }.items()
    for spelling in spellings.split()
}
LATEX_COMMANDS = _table(
    frac="dfrac tfrac cfrac nicefrac sfrac", binom="dbinom tbinom", sqrt="", sum="", prod="", int="", partial="",
    nabla="", top="intercal", star="", **dict.fromkeys(("hat", "bar", "tilde"), ""),
) | ACCENTS
IGNORED = _words("""
    middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr bigm Bigm displaystyle textstyle
    scriptstyle limits nolimits nonumber notag tiny small footnotesize scriptsize normalsize large Large ! rm sf it
    bf cal cancel bcancel xcancel qed qedhere square blacksquare Box checkmark allowbreak mathstrut strut
    ( ) [ ] $ pounds euro displaybreak relax protect
""")
SPACES = frozenset({",", ";", ":", ">", " ", "\n", "\t", "thinspace", "enspace", "space"})
WIDE_SPACES = _words("quad qquad hfill")
DROPPED_WITH_ARGUMENT = _words("label tag color hspace vspace phantom hphantom vphantom eqref ref cancelto footnote")
TRANSPARENT = _words("boxed ensuremath mathop mathrel mathbin smash mathclap Aboxed lefteqn substack")
STACKED = _words("overset underset stackrel")
BOLD_FONTS = _words("mathbf boldsymbol bm bold pmb vec bf underline")
WORD_FONTS = _words("mathrm operatorname mathit mathsf mathtt mathcal mathscr mathfrak rm sf it cal")
BLACKBOARD_FONTS = _words("mathbb mathds mathbbm Bbb")
TEXT_FONTS = _words("text textrm textit textbf textsf texttt textnormal textup textsc mbox hbox emph")
BLACKBOARD = {"R": "Reals", "N": "Naturals", "Z": "Integers", "V": "Var", "1": "indicator", "I": "indicator"}
# fmt: on

CALLABLE_WORDS = frozenset({*FUNCTIONS, *REDUCTIONS, *CALCULUS, *QUESTION_WORDS, *FAMILIES})
WORDS = frozenset(
    {*CALLABLE_WORDS, *LETTER_NAMES, *NAME_ALIASES, *BARE_LAWS, *LABELS, *DECLARATIONS, *CONNECTIVES, *SHAPES}
)
"""Runs of letters that are never products."""
