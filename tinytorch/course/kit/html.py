"""The look that demos and checks share.

Styles are inline, and their colours are see-through, so that they suit both themes and survive in a notebook
that JupyterLab does not trust yet.
"""

import html
import re
from xml.etree import ElementTree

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
    style = f"background-color:rgba({GREY},0.12);border-radius:6px;padding:6px 10px;margin:3px 0;flex-grow:1"
    text = "white-space:pre;overflow-x:auto;font-size:12.5px;line-height:17px"
    return f'<pre style="{style};{text}">{html.escape(code, quote=False)}</pre>'


def image(picture: Picture, *, drifts: bool = False) -> str:
    """The picture. On a narrow page it shrinks by a tenth at most, and then scrolls.

    The notebook tests do not compare one that `drifts`.
    """
    mark = ' class="drifts"' if drifts else ""
    least = 0.9 * float(ElementTree.fromstring(picture.svg).attrib["width"])
    style = f"max-width:100%;min-width:{least:.0f}px;display:block;margin:0"
    tag = Picture._repr_html_(picture).replace("<img", f'<img{mark} style="{style}"', 1)
    return f'<div style="margin:3px 0;overflow-x:auto">{tag}</div>'
