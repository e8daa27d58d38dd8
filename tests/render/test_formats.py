"""Each format, on pages made by hand: long lines break, and a user's text stays text."""

import io
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from markdown_it import MarkdownIt
from pypdf import PdfReader

from derive.errors import InputError
from derive.figures import Contours, Figure, Panel, Series
from derive.render.breaking import Typesetter
from derive.render.document import (
    Boxed,
    Document,
    Given,
    Grid,
    Heading,
    Paragraph,
    Picture,
    Row,
    Rows,
    Verbatim,
)
from derive.render.html import as_html
from derive.render.markdown import as_markdown
from derive.render.measure import ems
from derive.render.pdf import as_pdf
from derive.render.plots import draw
from derive.render.terminal import Terminal, cells
from derive.render.tex import as_latex
from derive.steps import Table
from derive.syntax.parser import parse
from derive.syntax.spelling import latex
from derive.syntax.spelling.dialects import LATEX
from derive.syntax.statements import DataFile
from derive.syntax.tree import Sym
from derive.verify.judge import judge
from tests.reading import read_problem

AWKWARD = r'5% #1 $x$ a_b \input{none} <script>alert(1)</script> *b* [c](d) "e" & f'
SUMS = " + ".join(f"{k}*theta^{k}*sum((x_i - mu)^{k})/n" for k in range(2, 9))
POWERS = " + ".join(f"{k}*n^{k}*theta" for k in range(2, 22))
LONG = [SUMS, f"({POWERS})/(n + 1)", f"1/({POWERS})", f"log({POWERS})*sqrt({POWERS})", f"theta*({SUMS})^2"]
WIDE_MATRIX = f"[[{POWERS}, 0], [0, 1]]"


def page_of_text():
    table = Table(((AWKWARD,),), (((AWKWARD,),),))
    names = (DataFile(AWKWARD), Sym(AWKWARD))
    blocks = (Heading((AWKWARD,), 1), Paragraph((AWKWARD,)), Verbatim(AWKWARD), Grid(table))
    return Document((*blocks, Given(names)), AWKWARD, AWKWARD)


def page_of_long_lines():
    lines = [parse(f"T = {formula}") for formula in (*LONG, WIDE_MATRIX)]
    reason = ("a long reason, about ", parse("mean(x_i)"), ", that goes on " * 12)
    return Document((Rows(tuple(Row(line, reason) for line in lines)), Boxed(tuple(lines))))


def squeezed(text):
    return re.sub(r"\s", "", text)


def text_of(pdf):
    return squeezed("".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages))


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_text_stays_text_in_latex(pdflatex):
    _, pdf = pdflatex(as_latex(page_of_text()))
    assert text_of(pdf).count(squeezed(AWKWARD)) == 9


def test_text_stays_text_in_pdf():
    assert text_of(as_pdf(page_of_text())).count(squeezed(AWKWARD)) == 9


def test_text_stays_text_in_html():
    page = Page(as_html(page_of_text()))
    assert "script" not in page.tags
    assert squeezed(page.text).count(squeezed(AWKWARD)) == 10


def test_text_stays_text_in_markdown():
    page = Page(MarkdownIt().enable("table").render(as_markdown(page_of_text())))
    assert not {"script", "a", "em"} & page.tags
    assert page.text.count(AWKWARD) == 7


def test_escape_codes_do_not_reach_the_terminal():
    assert "\x1b" not in Terminal().render(Document((Heading(("\x1b[2Jgone",), 1), Verbatim("\x1b[31m"))))


def test_long_lines_stay_inside_the_latex_margin(pdflatex):
    log, _ = pdflatex(as_latex(page_of_long_lines()))
    assert "Overfull" not in log


def test_long_lines_stay_inside_the_pdf_margin():
    starts = []

    def visit(text, page_matrix, text_matrix, font, size):
        if text.strip():
            starts.append(text_matrix[4] * page_matrix[0] + page_matrix[4])

    for page in PdfReader(io.BytesIO(as_pdf(page_of_long_lines()))).pages:
        page.extract_text(visitor_text=visit)
    assert 400 < max(starts) < 612 - 72


@pytest.mark.parametrize("columns", [40, 80])
def test_long_lines_fit_the_terminal(columns):
    lines = Terminal(columns).render(page_of_long_lines()).splitlines()
    assert columns - 10 < max(map(cells, lines)) <= columns


@pytest.mark.parametrize("formula", LONG)
def test_a_broken_line_means_the_same(formula):
    lines = Typesetter(LATEX).lines(parse(formula), 30)
    assert len(lines) > 1
    assert max(map(ems, lines)) <= 30
    claim = parse(f"{latex(parse(formula))} = {' '.join(lines)}", latex=True)
    assert judge(claim, read_problem("X_i ~ Normal(mu, 1); theta > 0")).holds


def test_widths_are_close_to_those_of_tex(pdflatex):
    formulas = [
        latex(parse(text)) for text in (SUMS, POWERS, "Var[X] + log(p)*sqrt(n)", "[[a, b^2], [1/c, d]]")
    ]
    probes = "".join(rf"\settowidth\w{{$\displaystyle {each}$}}\typeout{{WIDTH \the\w}}" for each in formulas)
    log, _ = pdflatex(
        rf"\documentclass{{article}}\usepackage{{amsmath}}\newlength\w\begin{{document}}x{probes}\end{{document}}"
    )
    widths = [float(points) / 10 for points in re.findall(r"WIDTH ([\d.]+)pt", log)]
    for formula, width in zip(formulas, widths, strict=True):
        assert width <= ems(formula) <= 1.3 * width


def test_nesting_past_typst_s_limit_is_refused():
    tower = parse("x^(" * 150 + "x" + ")" * 150)
    with pytest.raises(InputError, match="too deeply"):
        as_pdf(Document((Boxed((tower,)),)))


def test_markdown_avoids_what_github_refuses():
    written = as_markdown(Document((Rows((Row(parse("Var[X] < integral(x, x = 0..1)"), ("a reason",)),)),)))
    assert r"\mathrm{Var}[X]" in written
    assert not re.search(r"operatorname|\\,|<", written)


def every_kind_of_plot():
    x = np.linspace(0.1, 3, 20)
    styles = ("line", "points", "stems", "shade", "rule", "histogram")
    series = tuple(Series(style, x, np.exp(-x), (f"{style} $_", Sym("theta"))) for style in styles)
    hill = Contours(x, x, -np.add.outer((x - 1) ** 2, (x - 2) ** 2))
    return Figure(
        ("A caption",), (Panel(("x",), ("y",), series, log_x=True), Panel(("a",), ("b",), (), hill))
    )


@pytest.mark.parametrize("kind", ["png", "svg", "pdf"])
def test_a_plot_is_the_same_each_time(kind):
    assert draw(every_kind_of_plot(), kind) == draw(every_kind_of_plot(), kind)


def test_each_series_is_in_the_legend():
    labels = text_of(draw(every_kind_of_plot(), "pdf"))
    assert all(f"{style}$_" in labels for style in ("line", "points", "stems", "shade", "rule", "histogram"))


def test_html_needs_no_network():
    markup = as_html(Document((Picture(every_kind_of_plot()), Boxed((parse("a = 1/2"),)))))
    assert {"img", "math"} <= Page(markup).tags
    assert re.findall(r'(?:src|href)="(\w+):|url\(|@import', markup) == ["data"]


def test_a_pdf_is_the_same_each_time():
    page = Document((Picture(every_kind_of_plot()),), "Title")
    assert as_pdf(page) == as_pdf(page)
