import os
import shutil
import subprocess

import pytest


@pytest.fixture
def pdflatex(tmp_path):
    """Compiles a document and gives its log and its PDF."""
    if not shutil.which("pdflatex") and not os.environ.get("CI"):
        pytest.skip("install pdflatex: apt install texlive-latex-base texlive-latex-recommended lmodern")

    def compiled(source):
        (tmp_path / "page.tex").write_text(source, encoding="utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "page.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
        return done.stdout, (tmp_path / "page.pdf").read_bytes()

    return compiled


def pytest_collection_modifyitems(items):
    """The examples are typeset last, when their pages are on the shelf."""
    items.sort(key=lambda item: item.path.name == "test_example_pages.py")
