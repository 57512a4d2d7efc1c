"""Rows as a table, for a terminal or a notebook. Text from a heap stays text in both."""

import html
import unicodedata
from collections.abc import Sequence

Rows = Sequence[Sequence[object]]

TERMINAL_WIDTH = 60
NOTEBOOK_WIDTH = 500


def as_text(columns: Sequence[str], rows: Rows, has_more: bool, width: int | None = TERMINAL_WIDTH) -> str:
    lines = [[_cell(value, width) for value in row] for row in (columns, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    numeric = [any(_is_number(row[position]) for row in rows) for position in range(len(columns))]

    def padded(cell: str, room: int, is_numeric: bool) -> str:
        gap = " " * (room - _width(cell))
        return gap + cell if is_numeric else cell + gap

    lines.insert(1, ["-" * room for room in widths])
    table = ["  ".join(map(padded, line, widths, numeric)).rstrip() for line in lines] if columns else []
    return "\n".join([*table, f"({_count(rows, has_more)})"])


def as_html(columns: Sequence[str], rows: Rows, has_more: bool) -> str:
    def line(tag: str, values: Sequence[object]) -> str:
        cells = (
            f'<{tag} style="text-align: {"right" if _is_number(value) else "left"}">'
            f"{html.escape(_cell(value, NOTEBOOK_WIDTH))}</{tag}>"
            for value in values
        )
        return f"<tr>{''.join(cells)}</tr>"

    # Without the classes, a notebook would typeset what lies between the dollar signs of two class names.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table><thead>{line("th", columns)}</thead>'
        f"<tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"
        f"<small>{_count(rows, has_more)}</small></div>"
    )


def _count(rows: Rows, has_more: bool) -> str:
    return f"{'the first ' * has_more}{len(rows)} row{'s' * (len(rows) != 1)}"


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _cell(value: object, width: int | None) -> str:
    text = "NULL" if value is None else value.hex() if isinstance(value, bytes) else str(value)
    if width is not None and len(text) > width:
        text = text[: width - 3] + "..."
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(sign) else 1 + (unicodedata.east_asian_width(sign) in "WF") for sign in text)
