"""One printer for trees and statements, with a table for each dialect."""

from derive.syntax.spelling import arithmetic, calls, operators, statements
from derive.syntax.spelling.dialects import LATEX, PLAIN, UNICODE
from derive.syntax.spelling.printer import spell
from derive.syntax.tree import Node

# Importing a module of rules registers them with `spell`.
__all__ = ["arithmetic", "calls", "latex", "operators", "plain", "statements", "unicode"]


def plain(node: Node) -> str:
    """With every `*` and no abbreviation, so that it can be typed back in."""
    return spell(node, PLAIN).text


def unicode(node: Node) -> str:
    return spell(node, UNICODE).text


def latex(node: Node) -> str:
    return spell(node, LATEX).text
