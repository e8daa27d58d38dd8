"""The group of subcommands, with its help and its suggestions."""

from __future__ import annotations

from difflib import get_close_matches

import click

from derive.cli.checking import check
from derive.cli.examples import examples
from derive.cli.fitting import fit, recommend
from derive.cli.hinting import hint
from derive.cli.reference import completion, families, questions
from derive.cli.serving import serve
from derive.cli.solving import SHORT_FORMS, short_form, solve

EXAMPLES = """\b
Examples:
  derive mle "X_i ~ Normal(mu, sigma^2)"
  derive var "X_i ~ Bernoulli(p)" "mean(X_i)"
  derive solve hw3.txt -o hw3.pdf
  derive check hw3.tex
  derive fit cars.csv "mpg ~ weight + weight^2"

\b
Exit status: 0 done, 1 a wrong line, 2 bad input, 3 unsolved or undecided."""


class Commands(click.Group):
    """Adds a short form for each question, and suggests the nearest name."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.lower()
        return self.commands.get(name) or (short_form(name) if name in SHORT_FORMS else None)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *SHORT_FORMS]

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        typed = args[0]
        if not (self.get_command(ctx, typed) or ctx.resilient_parsing or typed.startswith("-")):
            near = get_close_matches(typed.lower(), self.list_commands(ctx), n=1)
            guess = near[0] if near else "check" if typed.endswith((".tex", ".md")) else "solve"
            known = near or not typed.isalpha()
            mend = f'Did you mean "derive {guess}"?' if known else ""
            ctx.fail(f'There is no command "{typed}". {mend}'.strip())
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, each.get_short_help_str(70)) for name, each in self.commands.items()])
        with formatter.section("One question, in short (derive questions describes them)"):
            formatter.write_text(" ".join(SHORT_FORMS))


@click.group(
    cls=Commands,
    commands=[solve, check, hint, fit, recommend, serve, examples, families, questions, completion],
    epilog=EXAMPLES,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="statderive")
@click.pass_context
def derive(context: click.Context) -> None:
    """Step-by-step, checked derivations for mathematical statistics."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())
