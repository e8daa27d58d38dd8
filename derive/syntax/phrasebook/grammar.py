"""The parts of a sentence that states something."""

from __future__ import annotations

# fmt: off
GREEK = "alpha|(?:[bz]|th)?eta|gamma|delta|eps(?:ilon)?|kappa|lambda|[mn]u|p[hs]?i|rho|sigma|tau|omega"
_LETTER = rf"(?:[A-Za-z]|[a-z]+\d+|[xyz][ijnm]|population\w+|{GREEK})"
NAME = rf"(?!that\b)(?:(?:hat|bar|tilde) )?(?:{_LETTER}|[({{]|\\\{{)(?: _ \S+)?(?: \^ [2c{{])?"
"""A variable, a parameter or a bracketed pair."""
LIST = rf"{NAME}(?:(?: ,)? \.\.\.(?: ,)??|(?: ,| and| , and|(?<=\.)) {NAME})*"
SIZE = r"(?:(?:[nmkN](?: _ \S+|[12])? = )?[0-9]+|[nmkN](?: _ \S+|[12])?)"
INDICES = r"(?P<indices>[ij] = 1 (, 2 )?(\.\.|, \.\.\. ,) \S+( _ \S+)?)"
FACT = r"(?:[PEV]|pr|var|cov|corr|sd) [(\[]"

BE = "(?:is|are|be|was|were)"
IS = f"(?:{BE}|:|=)(?: (?:assumed|taken|found|observed) to be)?(?: given by| given as| equal to| defined by)?(?: :)?"
HAVE = "(?:has|have|having|possess|possesses)"
VERB = (
    f"(?:{BE}|{HAVE}|follows?|forms?|denotes?|takes?|assumes?|constitutes?|equals?|represents?|comes?|satisf(?:y|ies))"
)
REPORTS = (
    "(?:gives?|gave|yields?|yielded|produce[sd]?|shows?|showed|has|have|had|results? in|resulted in|contain(?:s|ed)?"
    "|reveal(?:s|ed)|consists of)"
)
DRAWN = "(?:drawn|taken|selected|chosen|obtained|collected|sampled|observed|generated|made)"
UNITS = "(?:observations?|counts|lifetimes|measurements?|values|draws|trials|readings|items|data points)"
MGF = "(?:mgf|moment generating function)"
ROLE = "(?:mean|variance|standard deviation|rate|proportion|probability(?: of success)?|parameter|slope|intercept)"
OF_POPULATION = "(?:(?:population|true|common|unknown|known|error|success|shape|scale|rate) )*"
MEASURE = (
    "(?:lifetime|life|time|duration|weight|height|length|width|diameter|radius|area|volume|distance|amount|number|count"
    "|score|demand|cost|profit|loss|income|price|yield|strength|temperature|pressure|speed|velocity|voltage|thickness"
    "|concentration|measurement|reading|error|claim|size|energy|depth|age|return|revenue|delay|proportion|fraction)"
)
"""What a variable may be said to measure, beside its letter."""
SUPPOSE = "(?:(?:also |further )?(?:let|suppose|assume)(?: also| further)?(?: that)?|that)(?: ,)?"
# fmt: on
