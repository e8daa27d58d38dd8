"""The Problem that a text states, for tests of what lies beneath `solve`."""

from derive.model.build import build_problem
from derive.syntax.source import parse_problem


def read_problem(text):
    [section] = parse_problem(text)
    return build_problem(section.statements, section.heading)
