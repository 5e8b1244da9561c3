"""Draws enc8's speed-up over the fastest peer on each workload, from the JSON of compare.py."""

import argparse
import json
from collections.abc import Iterator, Sequence
from html import escape
from itertools import cycle, groupby
from pathlib import Path

from results import Comparison, Results, fastest_peer

# Mid-tones on a clear background, so that one file reads on both light and dark pages.
INK = "#747d88"
BAR_COLOURS = ("#3987e5", "#d4762c", "#2a9d78", "#a371f7")

WIDTH = 640
BARS_LEFT, BARS_TOP, LONGEST_BAR = 96, 72, 350
BAR_HEIGHT, BAR_PITCH, GROUP_GAP = 13, 16, 10
LEGEND_TOP, LEGEND_PITCH = 46, 96
TITLE = "enc8's speed-up over the fastest peer"
TIMES = "\N{MULTIPLICATION SIGN}"


def label(x: float, middle: float, markup: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{middle + 4:.0f}" {attributes}>{markup}</text>'


def bar(x: float, top: float, width: float, colour: str) -> str:
    return (
        f'<rect x="{x:.0f}" y="{top:.0f}" width="{width:.1f}" height="{BAR_HEIGHT}" rx="2" fill="{colour}"/>'
    )


def heading(cpu: str, colours: dict[int, str]) -> Iterator[str]:
    yield label(0, 10, TITLE, 'font-size="15" font-weight="bold"')
    yield label(0, 29, escape(cpu))
    for index, (threads, colour) in enumerate(colours.items()):
        x = BARS_LEFT + index * LEGEND_PITCH
        yield bar(x, LEGEND_TOP, BAR_HEIGHT, colour)
        yield label(x + 18, LEGEND_TOP + BAR_HEIGHT / 2, "1 thread" if threads == 1 else f"{threads} threads")


def draw(cpu: str, comparisons: Sequence[Comparison]) -> str:
    colours = dict(zip(sorted({each["threads"] for each in comparisons}), cycle(BAR_COLOURS)))
    scale = LONGEST_BAR / max(1, *(fastest_peer(each)[1] for each in comparisons))
    parity = BARS_LEFT + scale

    shapes = list(heading(cpu, colours))
    y = BARS_TOP
    for workload, group in groupby(comparisons, lambda each: each["workload"]):
        top = y
        for comparison in group:
            peer, speedup = fastest_peer(comparison)
            shapes.append(bar(BARS_LEFT, y, scale * speedup, colours[comparison["threads"]]))
            caption = f'<tspan font-weight="bold">{speedup:.2f}{TIMES}</tspan> {escape(peer)}'
            # Never left of the parity line, which would strike it through.
            shapes.append(label(max(BARS_LEFT + scale * speedup, parity) + 6, y + BAR_HEIGHT / 2, caption))
            y += BAR_PITCH
        middle = (top + y - BAR_PITCH + BAR_HEIGHT) / 2
        shapes.append(label(BARS_LEFT - 8, middle, escape(workload), 'text-anchor="end" font-size="13"'))
        y += GROUP_GAP
    shapes.append(f'<path d="M{parity:.1f} {BARS_TOP - 5}V{y - 5}" stroke="{INK}" stroke-dasharray="3 2"/>')
    shapes.append(label(parity, y + 4, f"1{TIMES}: the same speed", 'text-anchor="middle"'))

    height = y + 16
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img" fill="{INK}" font-size="12" '
        'font-family="Helvetica, Arial, sans-serif">'
    )
    return "\n".join([opening, f"<title>{TITLE}</title>", *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the file that `compare.py --json` wrote")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="SVG", help="the chart")
    args = parser.parse_args()
    results: Results = json.loads(args.results.read_text(encoding="utf-8"))
    comparisons = [each for each in results["comparisons"] if each["peers"]]
    if not comparisons:
        parser.error(f"{args.results} holds no figures of peers")
    args.output.write_text(draw(results["cpu"], comparisons), encoding="utf-8")


if __name__ == "__main__":
    main()
