"""The look that demos and checks share.

Styles are inline, and their colours are see-through, so that they suit both themes and survive in a notebook
that JupyterLab does not trust yet.
"""

import html
import re

from tinytorch.viz import Picture

BLUE, GREEN, AMBER, GREY = "47,123,229", "34,160,95", "224,138,20", "128,136,150"


def prose(text: str) -> str:
    """Escape `text`, and set what is between backticks as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text, quote=False))


def callout(content: str, colour: str) -> str:
    style = f"border-left:4px solid rgb({colour});background-color:rgba({colour},0.11)"
    return (
        f'<div style="{style};padding:7px 12px;margin:6px 0;line-height:1.5;max-width:764px">{content}</div>'
    )


def code_block(code: str) -> str:
    style = (
        f"background-color:rgba({GREY},0.12);padding:8px 12px;margin:6px 0;line-height:1.45;max-width:768px"
    )
    return f'<pre style="{style};white-space:pre-wrap;font-size:13px">{html.escape(code, quote=False)}</pre>'


def image(picture: Picture, *, drifts: bool = False) -> str:
    """The picture, shrunk if the page is narrow. The notebook tests do not compare one that `drifts`."""
    mark = ' class="drifts"' if drifts else ""
    tag = picture._repr_html_().replace("<img", f'<img{mark} style="max-width:100%"', 1)
    return f'<div style="line-height:1;margin:6px 0">{tag}</div>'
