"""HTML to the text that a reader sees, and the places it links to."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

# The parser's text() knows no layout. A space before each tag that starts or ends a box keeps
# cells and lines apart, while a word split by inline tags or comments joins again.
_BOX_TAG = re.compile(
    r"<(?=/?(?:t(?:[drh]|able|extarea|itle)|br|p|d(?:iv|[dlt]|etails)|li|h[1-6r]|center|[uo]l"
    r"|b(?:lockquote|ody|utton)|pre|option|s(?:ection|ummary)|a(?:rticle|side|ddress)|header"
    r"|f(?:ooter|orm|ieldset|igure|igcaption)|main|nav|caption|legend)[\s/>])",
    re.I | re.A,
)
_NEVER_SHOWN = ["style", "script", "title", "template", "noframes", "noembed", "iframe"]
_OF_INTEREST = (
    'a[href],img[src],[hidden],[style*="display" i],[style*="visibility" i],'
    '[style*="opacity" i],[style*="font-size" i]'
)
_HIDDEN = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|(?<!-)opacity\s*:\s*0(?:\.0+)?(?![.\d])"
    r"|(?P<tiny>font-size\s*:\s*(?:0(?:\.0+)?(?![.\d])|[01](?:\.\d+)?p[xt]))",
    re.I,
)
# Tree building is quadratic in the nesting, so a long document is read in slices.
_WHOLE_TAGS = 3000
_SLICE = re.compile(r"[^<]*+(?:<[^<]*+){1,1000}")

# Each document takes and frees about 1 MB. Once glibc has seen one larger block freed, it stops
# handing that memory back to the system in between, which halves the cost of reading HTML.
bytes(30 << 20)


def read_html(markup: str, tags: int) -> tuple[str, list[str]]:
    """The visible text and link targets of a document that holds `tags` tags."""
    markup = _BOX_TAG.sub(" <", markup)
    links: list[str] = []
    slices = [markup] if tags <= _WHOLE_TAGS else _slices(markup)
    return "".join([_visible_text(piece, links) for piece in slices]), links


def _slices(markup: str) -> Iterator[str]:
    return (found[0] for found in _SLICE.finditer(markup))


def _visible_text(markup: str, links: list[str]) -> str:
    tree = LexborHTMLParser(markup)
    tree.strip_tags(_NEVER_SHOWN)
    hidden = []
    for node in tree.css(_OF_INTEREST):
        attributes = node.attributes
        if target := attributes.get("href") or attributes.get("src"):
            links.append(target[:200])
        if "hidden" in attributes or _is_hidden(node, attributes.get("style")):
            hidden.append(node)
    for node in reversed(hidden):
        if node.tag not in ("html", "body"):
            node.decompose(recursive=False)
    return tree.body.text() if tree.body else ""


def _is_hidden(node: LexborNode, style: str | None) -> bool:
    found = _HIDDEN.search(style) if style else None
    if found and found["tiny"]:
        # Newsletters set a size of 0 on a container and a real size inside it.
        return all(inner == node for inner in node.css('[style*="font" i],font[size]'))
    return found is not None
