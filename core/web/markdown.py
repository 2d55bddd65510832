"""HTML on standard input, Markdown on standard output. The arguments are the page's URL and its charset."""

import re
import sys
import warnings
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

UNREAD = {"title", "script", "style", "template", "noscript", "svg", "iframe", "nav", "button", "select"}
HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")


def convert(html: bytes, url: str, charset: str) -> str:
    page = BeautifulSoup(html, "html.parser", from_encoding=charset or None)
    title = " ".join(page.title.get_text().split()) if page.title else ""
    if base := page.find("base", href=True):
        with suppress(ValueError):
            url = urljoin(url, str(base["href"]))
    for tag in page.find_all(True):
        if tag.decomposed:
            continue
        if tag.name in UNREAD or tag.has_attr("hidden") or HIDDEN.search(str(tag.get("style"))):
            tag.decompose()
        else:
            _make_absolute(tag, url)
    converter = MarkdownConverter(heading_style="ATX", bullets="-", escape_underscores=False, escape_asterisks=False)
    try:
        text = converter.convert_soup(page)
    except RecursionError:
        text = page.get_text("\n")
    text = re.sub(r"\n{3,}", "\n\n", text).strip()
    return f"Title: {title}\n\n{text}" if title else text


def _make_absolute(tag: Tag, url: str) -> None:
    name = {"a": "href", "img": "src"}.get(tag.name, "")
    if name in tag.attrs:
        target = str(tag.attrs.pop(name))
        with suppress(ValueError):
            if not target.startswith("#") and (whole := urljoin(url, target)).startswith(("http", "mailto:")):
                tag[name] = whole


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # Beautiful Soup warns of pages that look like XML or like a URL.
    sys.stdout.buffer.write(convert(sys.stdin.buffer.read(), sys.argv[1], sys.argv[2]).encode(errors="replace"))
