"""Rewrites `tutorial.ipynb` from `tutorial.md`, whose blocks of Python become its code cells.

python docs/notebook.py
"""

import re
from pathlib import Path

import nbformat
from nbformat import v4

PAGE = Path(__file__).with_name("tutorial.md")
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def notebook_of(page: str) -> nbformat.NotebookNode:
    parts = re.split(r"^```python\n(.*?)^```\n", page, flags=re.DOTALL | re.MULTILINE)
    cells = [
        (v4.new_code_cell if number % 2 else v4.new_markdown_cell)(part.strip(), id=str(number))
        for number, part in enumerate(parts)
        if part.strip()
    ]
    return v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


if __name__ == "__main__":
    nbformat.write(notebook_of(PAGE.read_text("utf-8")), PAGE.with_suffix(".ipynb"))
