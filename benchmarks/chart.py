"""Draws the ratios as an SVG bar chart."""

from collections.abc import Sequence

_LEFT, _SCALE, _ROW = 270, 400, 26


def draw(title: str, ratios: Sequence[tuple[str, float]]) -> str:
    bottom = 44 + _ROW * len(ratios)
    shapes = [f'<text x="10" y="22" font-weight="bold">{title}</text>']
    for index, (name, ratio) in enumerate(ratios):
        y, width = 40 + _ROW * index, round(_SCALE * ratio)
        shapes += [
            f'<text x="{_LEFT - 8}" y="{y + 14}" text-anchor="end">{name}</text>',
            f'<rect x="{_LEFT}" y="{y}" width="{width}" height="18" fill="#2a7ab0"/>',
            f'<text x="{_LEFT + width + 6}" y="{y + 14}">{ratio:.2f}</text>',
        ]
    bare = _LEFT + _SCALE
    shapes += [
        f'<line x1="{bare}" x2="{bare}" y1="34" y2="{bottom}" stroke="#888" stroke-dasharray="4"/>',
        f'<text x="{bare}" y="{bottom + 16}" text-anchor="middle">bare icpx</text>',
    ]
    size = f'width="760" height="{bottom + 26}"'
    start = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([start, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
