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
from tests.shelf import Shelf

BATCH = 16
"""Enough examples to repay starting pdflatex and Typst, and few enough to spread over workers."""
EXAMPLES = all_examples()
BATCHES = [EXAMPLES[start : start + BATCH] for start in range(0, len(EXAMPLES), BATCH)]


@pytest.mark.parametrize("examples", BATCHES, ids=lambda batch: f"{batch[0].name}..{batch[-1].name}")
def test_every_example_is_typeset(examples, pdflatex, tmp_path_factory):
    shelf = Shelf(tmp_path_factory)
    pages = [shelf.get(example.path) or worked(example, "full", plots=True)[0] for example in examples]
    blocks = [block for page in pages for block in page]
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
