"""A bar chart of ratios, as SVG, in the manner of the benchmark's others."""

WIDTH, LEFT, RIGHT, TOP, BAR, ROW = 720, 110, 60, 44, 16, 24


def text(x: float, y: float, anchor: str, content: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{content}</text>'


def draw(title: str, ratios: dict[str, float]) -> str:
    """A dashed line marks the peer."""
    scale = (WIDTH - LEFT - RIGHT) / max(1, *ratios.values())
    bottom, peer = TOP + ROW * len(ratios), LEFT + scale
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 24}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="12" y="22" font-weight="bold">{title}</text>',
    ]
    for row, (name, ratio) in enumerate(ratios.items()):
        top = TOP + ROW * row
        parts += [
            text(LEFT - 10, top + BAR - 3, "end", name),
            f'<rect x="{LEFT}" y="{top}" width="{ratio * scale:.0f}" height="{BAR}" fill="#2b6cb0"/>',
            text(
                LEFT + max(ratio, 1) * scale + 6, top + BAR - 3, "start", f"{ratio:.2f}"
            ),
        ]
    parts += [
        f'<path d="M{peer:.0f} {TOP - 6} V{bottom}" stroke="gray" stroke-dasharray="4 3"/>',
        text(peer, bottom + 14, "middle", "peer"),
    ]
    return "\n".join([*parts, "</svg>\n"])
