"""Every worked example becomes LaTeX that compiles inside its margins, a PDF, HTML and Markdown."""

import io
import re
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

from derive.cli.examples import all_examples, worked
from derive.render.document import Document, Paragraph
from derive.render.html import as_html
from derive.render.markdown import as_markdown
from derive.render.pdf import as_pdf
from derive.render.tex import as_latex


@pytest.mark.parametrize("topic", sorted({example.topic for example in all_examples()}))
def test_every_example_is_typeset(topic, pdflatex):
    examples = [example for example in all_examples() if example.topic == topic]
    blocks = [block for example in examples for block in worked(example, "full", plots=True)[0]]
    illustrated = Document((*blocks, Paragraph(("The end.",))))
    document = illustrated.without_pictures()

    log, by_tex = pdflatex(as_latex(document))
    assert not re.findall(r"Overfull \\hbox.*", log)
    for pdf in (by_tex, as_pdf(document)):
        assert "The end." in PdfReader(io.BytesIO(pdf)).pages[-1].extract_text()

    page = as_html(illustrated)
    assert "could not be drawn" not in page
    for formula in re.findall("<math.*?</math>", page):
        assert "\\" not in "".join(ElementTree.fromstring(formula).itertext())
    assert as_markdown(document).splitlines().count("$$") % 2 == 0
