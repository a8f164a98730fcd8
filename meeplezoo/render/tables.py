"""A table as LaTeX or Markdown. Its first row is the header, and every cell stays text."""

import re
from collections.abc import Sequence

from meeplezoo.core.errors import printable

Table = Sequence[Sequence[str]]

_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After a row's end, these two would be read as its arguments.
    "*": "{*}",
    "–": "--",
    "−": "$-$",
}
_MINUS = re.compile(r"(?<![\w-])-(?=\d)")


def latex_table(rows: Table, notes: Sequence[str] = (), names: int = 1) -> str:
    """A `tabular`, for `\\input`. The first `names` columns go left, and the rest right."""

    def escaped(text: str) -> str:
        return _MINUS.sub("−", printable(text)).translate(str.maketrans(_LATEX))

    def stacked(text: str) -> str:
        return r"\shortstack[r]{" + r"\\".join(map(escaped, text.split("\n"))) + "}"

    header = " & ".join(stacked(name) if "\n" in name else escaped(name) for name in rows[0])
    lines = [f"% {printable(note)}" for note in (r"Needs \usepackage{booktabs}.", *notes)]
    lines += [rf"\begin{{tabular}}{{@{{}}{'l' * names}{'r' * (len(rows[0]) - names)}@{{}}}}"]
    lines += [r"\toprule", rf"{header} \\", r"\midrule"]
    lines += [rf"{' & '.join(map(escaped, row))} \\" for row in rows[1:]]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def markdown_table(rows: Table, notes: Sequence[str] = (), names: int = 1) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$#!])", r"\\\1", printable(text.replace("\n", " ")))

    header, *body = ([escaped(cell) for cell in row] for row in rows)
    rule = ["---"] * names + ["---:"] * (len(header) - names)
    table = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))
    return "\n\n".join([table, *map(escaped, notes)]) + "\n"


TABLE_WRITERS = {".tex": latex_table, ".md": markdown_table}
