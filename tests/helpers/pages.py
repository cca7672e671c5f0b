"""Text that a format could take for markup, and a parser that shows whether it did."""

from html.parser import HTMLParser

HOSTILE = [
    "<script>",
    "[bold]",
    "a|b",
    "50%_x",
    "$x$",
    "*a*",
    "_b_",
    "a\\|b",
    "&lt;",
    "`c`",
    "긍정",
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), {}
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        if self.tags and data.strip():
            self.texts.setdefault(self.tags[-1], []).append(data)
