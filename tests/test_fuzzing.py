"""Damaged input is read or refused: no traceback, and no hang. The damage is seeded, and its amount fixed."""

from pathlib import Path

import pytest

from tests import mutations

capped = pytest.importorskip("tests.capped").capped

EXAMPLES = Path(__file__).parents[1] / "worked_examples"
MARKDOWN = r"""---
title: Homework
---
<!-- derive: X_i ~ Poisson(lambda) -->
Then $E[\bar X] = \lambda$, and `r 1 + 1` costs \$2.
```{r}
x <- "$"
```
> $$\begin{aligned} \ell(\lambda) &= \sum_i x_i \log\lambda - n\lambda \\ &= c \end{aligned}$$
"""
LATEX = r"""\documentclass{article}
\newcommand{\V}[2][n]{\mathrm{Var}_{#1}\left(#2\right)} \def\be{\begin{equation}} \let\t\theta
\begin{document}
Let \(X_1, \dots, X_n \sim N(\t, 1)\). % derive: theta > 0
\be \V{\bar X} = \frac1{n^2} \sum_{i=1}^n 1 \label{a} \end{equation}
\[ f(x) = \begin{cases} 2x & \text{if } 0 < x < 1 \\ 0 & \text{otherwise} \end{cases} \]
\end{document}
"""
TABLE = 'y ~ log(x) + x^2 + town\nx,y,town\n1,2.5,a\n2,3,b\n"3,5",7,a\n4,NA,b\n5,9,a\n6,8,b\n7,1,a\n'


@pytest.mark.parametrize("topic", sorted(each.name for each in EXAMPLES.iterdir() if each.is_dir()))
def test_damaged_examples(topic):
    for path in sorted((EXAMPLES / topic).iterdir()):
        text = path.read_text("utf-8")
        is_problem = path.suffix == ".txt" and "\ncheck" not in text
        reader = mutations.problem if is_problem else mutations.document
        assert capped(mutations.faults, reader, text, path.name, 4) == []


@pytest.mark.parametrize(
    ("reader", "text"),
    [(mutations.document, MARKDOWN), (mutations.document, LATEX), (mutations.table, TABLE)],
    ids=["markdown", "latex", "table"],
)
def test_damaged_files(reader, text):
    assert capped(mutations.faults, reader, text, 0, 200) == []


@pytest.mark.parametrize("reader", [mutations.problem, mutations.document])
def test_debris_alone(reader):
    assert capped(mutations.faults, reader, "check ", 0, 500) == []


@pytest.mark.parametrize(
    "frame",
    ["find {}", "X ~ pdf({})", "X ~ Normal({}, 1)", "data X = {}", "at n = {}", "check 1 = {}", "y ~ x + {}"],
)
def test_python_in_the_input_is_not_run(frame, tmp_path):
    from tests.capped import command

    text = frame.format(f"__import__('os').mkdir('{tmp_path / 'ran'}')")
    (tmp_path / "table.csv").write_text("x,y\n1,2\n2,5\n")
    for arguments in (["solve", "-"], ["check", "-"], ["fit", str(tmp_path / "table.csv"), text]):
        capped(command, arguments, text)
    assert not (tmp_path / "ran").exists()
