"""Reading a picture back from its SVG."""

import re
from itertools import combinations
from xml.etree import ElementTree

from tinytorch.drawing.svg import PAGE_WIDTH
from tinytorch.drawing.text import text_width

SVG = "{http://www.w3.org/2000/svg}"


def texts(picture):
    return [text for text, _ in text_boxes(picture)]


def text_boxes(picture):
    """Each piece of text, with its (left, top, right, bottom)."""

    def walk(element, x, y):
        if shift := re.fullmatch(r"translate\((\S+) (\S+)\)", element.get("transform", "")):
            x, y = x + float(shift[1]), y + float(shift[2])
        if element.tag == f"{SVG}text" and element.text:
            size, mono = float(element.get("font-size")), "mono" in element.get("class")
            width = text_width(element.text, size, mono=mono, bold="font-weight" in element.attrib)
            left = (
                x
                + float(element.get("x"))
                - width * {"middle": 0.5, "end": 1}.get(element.get("text-anchor"), 0)
            )
            baseline = y + float(element.get("y"))
            yield element.text, (left, baseline - 0.75 * size, left + width, baseline + 0.1 * size)
        for child in element:
            yield from walk(child, x, y)

    return list(walk(ElementTree.fromstring(picture.svg), 0, 0))


def faults_of(picture):
    """What makes a picture hard to read: too wide for a laptop, text cut off or overlapping, no alt text."""
    root = ElementTree.fromstring(picture.svg)
    width, height = float(root.get("width")), float(root.get("height"))
    boxes = text_boxes(picture)
    faults = [] if picture.alt else ["there is no alt text"]
    faults += [f"it is {width:.0f} pixels wide"] if width > PAGE_WIDTH + 100 else []
    for text, (left, top, right, bottom) in boxes:
        if left < 0 or top < 0 or right > width or bottom > height:
            faults.append(f"{text!r} is cut off")
    for (one, a), (other, b) in combinations(boxes, 2):
        if a[1] < b[3] - 1 and b[1] < a[3] - 1 and a[0] < b[2] - 1 and b[0] < a[2] - 1:
            faults.append(f"{one!r} overlaps {other!r}")
    return faults
