"""HTML to the text that a reader sees."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

# The parser's text() knows no layout. A space before each tag that starts or ends a box keeps
# cells and lines apart, while a word split by inline tags or comments joins again.
_BOX_TAG = re.compile(
    r"<(?<![ \n]<)(?=/?+(?:t(?:[drh]|able|extarea)|b(?:r|lockquote|ody|utton)|p(?:re)?"
    r"|d(?:iv|[dlt]|etails)|l(?:i|egend)|h(?:[1-6r]|eader)|c(?:enter|aption)|ul|o(?:l|ption)"
    r"|s(?:ection|ummary)|a(?:rticle|side|ddress)|f(?:ooter|orm|ieldset|igure|igcaption)|main|nav"
    r")[\s/>])",
    re.I | re.A,
)
_NEVER_SHOWN = ["style", "script", "title", "template", "noframes", "noembed", "iframe"]
_NOTHING = r"0(?:\.0+)?(?![.\d])"
# Starts with a colon and looks back for the property, since a fixed start is found far faster.
_HIDING = re.compile(
    rf":(?:(?<=display:)\s*none|(?<=visibility:)\s*hidden|(?<=[^-]opacity:)\s*{_NOTHING}"
    rf"|(?P<tiny>(?<=font-size:)\s*(?:{_NOTHING}|[01](?:\.\d+)?p[xt]))|(?<=\s:)\s*(?:none|hidden))",
    re.I | re.A,
)
# Tree building is quadratic in the nesting, so a long document is read in slices.
_WHOLE_TAGS = 3000
_SLICE = re.compile(r"[^<]*+(?:<[^<]*+){1,1000}")

# Each document takes and frees about 1 MB. Once glibc has seen one larger block freed, it stops
# handing that memory back to the system in between, which halves the cost of reading HTML.
bytes(30 << 20)


def visible_text(markup: str, tags: int) -> str:
    """`tags` is how many tags the document holds."""
    markup = _BOX_TAG.sub(" <", markup)
    return "".join(map(_text_of, [markup] if tags <= _WHOLE_TAGS else _SLICE.findall(markup)))


def _text_of(markup: str) -> str:
    tree = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
    tree.strip_tags(_NEVER_SHOWN)
    if " hidden" in markup or " HIDDEN" in markup or _HIDING.search(markup):
        for node in reversed([node for node in tree.css("[style],[hidden]") if _is_hidden(node)]):
            node.decompose(recursive=False)
    body = tree.body
    return body.text() if body else ""


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    found = _HIDING.search(f" {attributes.get('style')}")
    if found and found["tiny"]:
        # Newsletters set a size of 0 on a container and a real size inside it.
        return all(inner.mem_id == node.mem_id for inner in node.css('[style*="font" i],[size]'))
    return (found is not None or "hidden" in attributes) and node.tag not in ("html", "body")
