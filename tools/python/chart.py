"""Draws enc8's speed-up over the fastest peer on each workload, from the JSON of compare.py."""

import argparse
import json
from collections.abc import Iterator, Sequence
from html import escape
from itertools import cycle, groupby
from pathlib import Path

from results import Comparison, Results, fastest_peer, speedups

# Mid-tones on a clear background, so that one file reads on both light and dark pages.
INK = "#747d88"
BAR_COLOURS = ("#3987e5", "#7fb2f0", "#d4762c", "#e8aa78", "#2a9d78", "#a371f7")

WIDTH = 640
BARS_LEFT, BARS_TOP, LONGEST_BAR = 124, 72, 330
BAR_HEIGHT, BAR_PITCH, GROUP_GAP = 13, 16, 10
LEGEND_TOP, LEGEND_PITCH = 46, 128
TITLE = "enc8's speed-up over the fastest peer"
TIMES = "\N{MULTIPLICATION SIGN}"

Series = tuple[str, int]  # bits and threads


def label(x: float, middle: float, markup: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{middle + 4:.0f}" {attributes}>{markup}</text>'


def bar(x: float, top: float, width: float, colour: str) -> str:
    return (
        f'<rect x="{x:.0f}" y="{top:.0f}" width="{width:.1f}" height="{BAR_HEIGHT}" rx="2" fill="{colour}"/>'
    )


def heading(cpu: str, colours: dict[Series, str]) -> Iterator[str]:
    yield label(0, 10, TITLE, 'font-size="15" font-weight="bold"')
    yield label(0, 29, escape(cpu))
    for index, ((bits, threads), colour) in enumerate(colours.items()):
        x = BARS_LEFT + index * LEGEND_PITCH
        plural = "" if threads == 1 else "s"
        yield bar(x, LEGEND_TOP, BAR_HEIGHT, colour)
        yield label(x + 18, LEGEND_TOP + BAR_HEIGHT / 2, f"{bits} bits, {threads} thread{plural}")


def draw(cpu: str, comparisons: Sequence[Comparison]) -> str:
    series = {(bits, each["threads"]) for each in comparisons for bits in each["enc8"]}
    colours = dict(zip(sorted(series, key=lambda each: (-int(each[0]), each[1])), cycle(BAR_COLOURS)))
    scale = LONGEST_BAR / max(1, *(ratio for each in comparisons for ratio in speedups(each).values()))
    parity = BARS_LEFT + scale

    shapes = list(heading(cpu, colours))
    y = BARS_TOP
    for workload, group in groupby(comparisons, lambda each: each["workload"]):
        top = y
        bars = {
            (bits, each["threads"]): (fastest_peer(each), speedup)
            for each in group
            for bits, speedup in speedups(each).items()
        }
        for key in filter(bars.__contains__, colours):
            peer, speedup = bars[key]
            shapes.append(bar(BARS_LEFT, y, scale * speedup, colours[key]))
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
    parser.add_argument("results", type=Path, nargs="+", help="files that `compare.py --json` wrote")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="SVG", help="the chart")
    args = parser.parse_args()
    files: list[Results] = [json.loads(path.read_text(encoding="utf-8")) for path in args.results]
    if len({results["cpu"] for results in files}) > 1:
        parser.error("the files are from different CPUs")
    comparisons = [each for results in files for each in results["comparisons"] if each["peers"]]
    if not comparisons:
        parser.error("the files hold no figures of peers")
    args.output.write_text(draw(files[0]["cpu"], comparisons), encoding="utf-8")


if __name__ == "__main__":
    main()
