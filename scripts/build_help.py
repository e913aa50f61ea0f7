"""Build the pages that F1 opens from docs/widgets/*.md. Run it after editing any of them."""

import posixpath
import re
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
SOURCE, TARGET = ROOT / "docs/widgets", ROOT / "orangecontrib/rdt/help"

# Orange parses the index as XML, so every tag is closed.
PAGE = """<!DOCTYPE html>
<!-- Built by scripts/build_help.py from docs/widgets. -->
<html lang="en">
<head>
<meta charset="utf-8" />
<title>{title}</title>
<link rel="stylesheet" href="style.css" />
</head>
<body>
{body}</body>
</html>
"""


def _relink(link: re.Match[str]) -> str:
    """Point a link at a page that is installed; name any other file of the manual instead."""
    target, text = link.groups()
    if page := re.fullmatch(r"([\w-]+)\.md(#.*)?", target):
        return f'<a href="{page[1]}.html">{text}</a>'
    if "://" in target:
        return link[0]
    return f"{text} (<code>{posixpath.normpath(f'docs/widgets/{target}')}</code> in the source)"


def build() -> dict[str, str]:
    """Return the HTML of each page and of their index, by file name."""
    markdown, pages, items = MarkdownIt("commonmark").enable("table"), {}, []
    for path in sorted(SOURCE.glob("*.md")):
        text, name = path.read_text(encoding="utf-8"), f"{path.stem}.html"
        title = escape(text.partition("\n")[0].removeprefix("# "))
        body = markdown.render(text).replace('src="../../orangecontrib/rdt/help/', 'src="')
        body = re.sub(r'<a href="([^"]*)">(.*?)</a>', _relink, body, flags=re.DOTALL)
        body += '<p><a href="index.html">All Random Trees widgets</a></p>\n'
        pages[name] = PAGE.format(title=title, body=body)
        items.append(f'<li><a href="{name}">{title}</a></li>\n')
    index = f'<h1>Random Trees</h1>\n<div id="widgets"><ul>\n{"".join(items)}</ul></div>\n'
    return pages | {"index.html": PAGE.format(title="Random Trees", body=index)}


if __name__ == "__main__":
    for old in TARGET.glob("*.html"):
        old.unlink()
    for name, html in build().items():
        (TARGET / name).write_text(html, encoding="utf-8", newline="\n")
