"""Parses a task into a tree of plain data, so that the page never has to parse HTML.

Only the elements and attributes that are named here get into the tree. Links are as the author wrote them.
"""

import re
from collections.abc import Iterator, Sequence
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from markdown_it.token import Token
from msgspec import field

from sandtutor.exercises.task import formulas
from sandtutor.result import Record

MAX_CHARACTERS = 100_000  # Not counting pictures that are written into the task as data: URLs.
CUT = "The rest of this task is too long to show."
_MAX_DEPTH = 30
_EMBEDDED = re.compile(r"data:image/[\w+]+;base64,[\w+/=]+")
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(formulas.plugin)
_MARKDOWN.validateLink = lambda url: True  # type: ignore[method-assign]  # `links` decides.
_HTML = MarkdownIt("zero", {"html": True}).enable(["html_inline", "entity", "backticks"]).use(formulas.plugin)

_VOID = {"br", "hr", "img"}
_KEPT = {
    *("p", "div", "blockquote", "pre", "details", "summary", "figure", "figcaption", "h2", "h3", "h4", "h5"),
    *("h6", "ul", "ol", "li", "dl", "dt", "dd", "table", "caption", "thead", "tbody", "tfoot", "tr", "th"),
    *("td", "a", "span", "em", "strong", "s", "u", "mark", "small", "sub", "sup", "code", "kbd", "q", "abbr"),
}
_RENAMED = {
    **dict.fromkeys(("i", "var", "cite"), "em"),
    **dict.fromkeys(("del", "strike"), "s"),
    **dict.fromkeys(("tt", "samp"), "code"),
    **dict.fromkeys(("font", "big", "picture", "nobr"), "span"),
    **dict.fromkeys(("center", "section", "article", "aside"), "div"),
    "h1": "h2",
    "b": "strong",
    "ins": "u",
}
_EMBEDS = {"iframe", "video", "audio", "object", "svg"}  # These become a link, if they have an address.
_DROPPED = {"script", "style", "template", "colgroup", "col", "source", "wbr"}
_CELLS = {"td", "th"}
# The open elements that each tag ends, since HTML lets an author leave out their closing tags.
_ENDS = {
    "p": {"p"},
    "li": {"li", "p"},
    "dt": {"dt", "dd"},
    "dd": {"dt", "dd"},
    "td": _CELLS,
    "th": _CELLS,
    "tr": {"tr", *_CELLS},
    "tbody": {"thead", "tr", *_CELLS},
}
_NUMBER, _ANY = r"\d{1,4}", r"(?s).*"
_ATTRIBUTES = {
    "a": {"href": _ANY, "title": _ANY},
    "abbr": {"title": _ANY},
    "details": {"open": _ANY},
    "img": {"src": _ANY, "alt": _ANY, "title": _ANY, "width": r"\d{1,4}%?", "height": _NUMBER},
    "ol": {"start": r"\d{1,9}", "type": "[1aAiI]"},
    "td": {"colspan": _NUMBER, "rowspan": _NUMBER},
    "th": {"colspan": _NUMBER, "rowspan": _NUMBER},
}
_ALIGNMENT = re.compile(r"(?:^|text-align:\s*)(left|center|right)\b")
_UNSEEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


class TaskNode(Record, frozen=True, omit_defaults=True):
    """One HTML element. The one child of a `math` is TeX. A `pre` may have a `language`."""

    tag: str
    children: "list[TaskNode | str]"
    attributes: dict[str, str] = field(default_factory=dict)


def parse(markdown: str) -> list[TaskNode | str]:
    """Return the top-level nodes, without the opening title, which the page shows separately."""
    limit = MAX_CHARACTERS + sum(map(len, _EMBEDDED.findall(markdown)))
    tokens = _MARKDOWN.parse(markdown[:limit])
    builder = _Builder(set(re.findall(r"</(\w+)", markdown.lower())))
    has_title = tokens and tokens[0].tag == "h1" and not re.search(r"!\[|<img", tokens[1].content)
    builder.add(tokens[3:] if has_title else tokens)
    return builder.nodes + [TaskNode("p", [CUT])] * (len(markdown) > limit)


def elements(nodes: Sequence[TaskNode | str]) -> Iterator[TaskNode]:
    """Every element of a tree, in the order of the text."""
    for node in nodes:
        if isinstance(node, TaskNode):
            yield node
            yield from elements(node.children)


class Tag(HTMLParser):
    """Reads one HTML tag. `name` is empty for anything else, such as a comment."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.name, self.opens, self.closes = "", False, False
        self.attributes: dict[str, str] = {}
        if not source.startswith(("<!", "<?")):
            self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.name, self.opens, self.attributes = tag, True, {name: value or "" for name, value in attrs}

    def handle_endtag(self, tag: str) -> None:
        self.name, self.closes = tag, True

    @property
    def is_known(self) -> bool:
        return any(self.name in known for known in (_RENAMED, _KEPT, _VOID, _EMBEDS, _DROPPED))

    @property
    def is_void(self) -> bool:
        return self.name in _VOID

    @property
    def is_hidden(self) -> bool:
        return _hides(self.attributes)


class _Builder:
    """Nests markdown-it's flat tokens and the HTML tags among them. `closed` are the tags that ever close."""

    def __init__(self, closed: set[str]) -> None:
        self.nodes: list[TaskNode | str] = []
        self._closed = closed
        self._open: list[tuple[str, list[TaskNode | str]]] = [("", self.nodes)]

    def add(self, tokens: Sequence[Token]) -> None:
        for token in (token for token in tokens if not token.hidden):
            attributes = {name: str(value) for name, value in token.attrs.items()}
            if token.nesting > 0:
                self._start(token.tag, attributes)
            elif token.nesting < 0:
                self._end(token.tag)
            elif token.type == "inline":
                self.add(token.children or ())
            elif token.type == "html_block":
                self.add(_HTML.parseInline(token.content))
            elif token.type == "html_inline":
                self._add_tag(token.content)
            elif token.type == "image":
                alt = "".join(part.content or " " * (not part.nesting) for part in token.children or ())
                self._start("img", attributes | {"alt": alt})
            else:
                self._open[-1][1].append(self._leaf(token))

    def _leaf(self, token: Token) -> TaskNode | str:
        language = token.info.strip()
        if token.type in ("math", "code_inline") and self._open[-1][0] in ("pre", "code"):
            return token.markup if token.type == "math" else token.content.join([token.markup] * 2)
        if token.type == "math" or (token.type == "fence" and language == "math"):
            return TaskNode("math", [token.content], {"display": "block"} if token.block else {})
        if token.type in ("fence", "code_block"):
            return TaskNode("pre", [token.content.rstrip("\n")], {"language": language})
        if token.type == "code_inline":
            return TaskNode("code", [token.content])
        if token.type in ("hardbreak", "hr"):
            return TaskNode(token.tag, [])
        return " " if token.type == "softbreak" else token.content

    def _add_tag(self, source: str) -> None:
        """Open or close an element. What only looks like one stays text, as in `Hello, <name>!`."""
        tag = Tag(source)
        name = tag.name
        is_whole = name in self._closed or name in _VOID or name in _ENDS or bool(tag.attributes)
        if not (tag.is_known and is_whole):
            self._open[-1][1].append("" if source.startswith("<!--") else source)
            return
        if tag.opens:
            while self._open[-1][0] in _ENDS.get(name, ()):
                self._open.pop()
            self._start(name, tag.attributes)
        elif name == "br":  # Browsers read `</br>` as a break.
            self._start(name, {})
        if tag.closes or (name not in self._closed and (name in _EMBEDS or name in _DROPPED)):
            self._end(name)

    def _start(self, name: str, given: dict[str, str]) -> None:
        tag, siblings = _RENAMED.get(name, name), self._open[-1][1]
        node = TaskNode(tag, [], _allowed(tag, {"align": "center"} if name == "center" else given))
        children = node.children
        if name in _EMBEDS:
            address = given.get("src") or given.get("data")
            siblings.append(TaskNode("a", [address], {"href": address}) if address else TaskNode("img", []))
        elif name in _DROPPED or _hides(given):
            pass  # What is inside it goes into a list that the tree does not have.
        elif len(self._open) < _MAX_DEPTH or name in _VOID:
            siblings.append(node)
        else:
            children = siblings
        if name not in _VOID:
            self._open.append((name, children))

    def _end(self, name: str) -> None:
        """Close the innermost element of this name, and any that were left open in it."""
        for depth in range(len(self._open) - 1, max(len(self._open) - _MAX_DEPTH, 0), -1):
            if self._open[depth][0] == name:
                del self._open[depth:]
                return


def _hides(attributes: dict[str, str]) -> bool:
    return "hidden" in attributes or bool(_UNSEEN.search(attributes.get("style", "")))


def _allowed(tag: str, given: dict[str, str]) -> dict[str, str]:
    """The attributes that an element may keep. Of its style, only alignment and a picture's width stay."""
    style = given.get("style", "").lower()
    if width := re.search(r"(?<![\w-])width:\s*(\d+(?:px|%))", style):
        given = given | {"width": width[1]}
    given = given | {name: given[name].removesuffix("px") for name in ("width", "height") if name in given}
    rules = _ATTRIBUTES.get(tag, {})
    kept = {
        name: value for name, value in given.items() if name in rules and re.fullmatch(rules[name], value)
    }
    aligned = _ALIGNMENT.search(style) or _ALIGNMENT.search(given.get("align", "").lower())
    return kept | {"align": aligned[1]} if aligned and tag != "img" else kept
