"""A table as LaTeX, for the booktabs package."""

from collections.abc import Sequence

from whostopped.core.terminal import visible
from whostopped.report.page import Table

_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # After the end of a row, these would be read as its options.
    | {"[": "{[}", "*": "{*}"}
)


def table(one: Table) -> str:
    alignment = "".join("r" if one.figures and column >= one.keys else "l" for column in range(len(one.columns)))
    lines = [
        r"\begin{table}",
        rf"\caption{{{_escaped(' '.join((f'{one.title}.', *one.notes)))}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _row(one.columns),
        r"\midrule",
        *map(_row, one.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return visible(text).translate(_ESCAPES)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(_escaped, cells)) + r" \\"
