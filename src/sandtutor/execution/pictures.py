"""Makes an SVG file of a turtle drawing, from the data that the host has checked."""

from sandtutor import text
from sandtutor.result import Drawing, OutputFile, Stroke

_MAX_SIDE = 2000
_LINE_HEIGHT, _DESCENT = 1.2, 0.25  # Of a font's size.
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


def as_file(drawing: Drawing, name: str) -> OutputFile:
    left, bottom, right, top = drawing.view
    width, height = right - left, top - bottom
    scale = min(1, _MAX_SIDE / max(width, height))
    size = f'width="{width * scale:.10g}" height="{height * scale:.10g}"'
    corner, sides = f'x="{left}" y="{-top}"', f'width="{width}" height="{height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="{left} {-top} {width} {height}" role="img"'
        ' stroke-linecap="round" stroke-linejoin="round" fill-rule="evenodd">',
        f"<title>{_escaped(drawing.title or drawing.description)}</title>",
        f'<rect {corner} {sides} fill="{drawing.background}"/>',
        *(_element(stroke, thinnest=1 / scale) for stroke in drawing.strokes),
        "</svg>\n",
    ]
    picture = "\n".join(lines)
    return OutputFile(name, len(picture.encode()), "image/svg+xml", text=picture)


def _element(stroke: Stroke, thinnest: float) -> str:
    points = [(x, 0 - y) for x, y in zip(stroke.points[::2], stroke.points[1::2], strict=True)]
    (x, y), colour, size = points[0], stroke.colour or "none", stroke.size
    if stroke.kind == "dot":
        return f'<circle cx="{x}" cy="{y}" r="{size / 2}" fill="{colour}"/>'
    if stroke.kind == "text":
        lines = stroke.text.split("\n")
        style = ' font-weight="bold"' * stroke.bold + ' font-style="italic"' * stroke.italic
        font = f'font-family="{stroke.font}" font-size="{size}" text-anchor="{_ANCHORS[stroke.align]}"{style}'
        spans = "".join(
            f'<tspan x="{x}" y="{y - size * (_DESCENT + _LINE_HEIGHT * below):.2f}">{_escaped(line)}</tspan>'
            for below, line in zip(reversed(range(len(lines))), lines, strict=True)
        )
        return f'<text {font} fill="{colour}" xml:space="preserve">{spans}</text>'
    tag, path = "polyline" if stroke.kind == "line" else "polygon", " ".join(f"{x},{y}" for x, y in points)
    pen = f'stroke="{colour}" stroke-width="{max(size, thinnest):g}"'
    return f'<{tag} points="{path}" fill="{stroke.fill or "none"}" {pen}/>'


def _escaped(words: str) -> str:
    """Text for XML, which has no way to hold most control characters, or the last two of a plane."""
    from html import escape  # It is slow to import, and most runs draw nothing.

    return escape(text.printable(words)).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
