"""MkDocs hooks: the README is the site's home, and each linked file outside `docs/` gets a page.

So the same links work in the repository and on the site.
"""

import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
LINK = re.compile(r'(\]\(|src=")(?!http|#)([^)#"]+)')


def place_on_site(path: Path) -> Path:
    if path.is_relative_to(ROOT / "docs"):
        return path.relative_to(ROOT / "docs")
    if path == ROOT / "README.md":
        return Path("index.md")
    page = path if path.suffix == ".md" else path.with_name(f"{path.name}.md")
    return "repository" / page.relative_to(ROOT)


def as_page(path: Path) -> str:
    text = path.read_text("utf-8")
    if path.suffix != ".md":
        return f"# `{path.relative_to(ROOT)}`\n\n````{path.suffix[1:]}\n{text}\n````\n"
    up = "../" * (len(place_on_site(path).parents) - 1)
    return LINK.sub(lambda link: f"{link[1]}{up}{place_on_site(target(path, link))}", text)


def target(page: Path, link: re.Match[str]) -> Path:
    return (page.parent / link[2]).resolve()


def on_files(files, config):
    pages = [ROOT / "README.md", *(Path(page.abs_src_path) for page in files.documentation_pages())]
    linked = {target(p, link) for p in pages for link in LINK.finditer(p.read_text("utf-8"))}
    for path in sorted(linked | {pages[0]}):
        if not path.is_relative_to(ROOT / "docs"):
            place = place_on_site(path).as_posix()
            files.append(File.generated(config, place, content=as_page(path)))


def on_page_read_source(page, config):
    return None if page.file.generated_by else as_page(Path(page.file.abs_src_path))
