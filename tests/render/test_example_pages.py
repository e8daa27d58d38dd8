"""Every worked example becomes LaTeX that compiles inside its margins, a PDF, HTML and Markdown."""

import io
import re
from functools import cache
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

from derive.cli.examples import all_examples, worked
from derive.render.document import Document
from derive.render.html import as_html
from derive.render.markdown import as_markdown
from derive.render.pdf import as_pdf
from derive.render.tex import as_latex

TOPICS = sorted({example.topic for example in all_examples()})


@cache
def chapter(topic):
    examples = [example for example in all_examples() if example.topic == topic]
    blocks = [block for example in examples for block in worked(example, "full", plots=True)[0]]
    return [example.name for example in examples], Document(tuple(blocks))


@pytest.mark.parametrize("topic", TOPICS)
def test_every_example_is_typeset(topic, pdflatex):
    names, document = chapter(topic)
    log, by_tex = pdflatex(as_latex(document.without_pictures()))
    assert not re.findall(r"Overfull \\hbox.*", log)
    for pdf in (by_tex, as_pdf(document)):
        text = "".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages)
        assert not [name for name in names if name not in text]
    for formula in re.findall("<math.*?</math>", as_html(document)):
        assert "\\" not in "".join(ElementTree.fromstring(formula).itertext())
    assert as_markdown(document.without_pictures()).splitlines().count("$$") % 2 == 0
