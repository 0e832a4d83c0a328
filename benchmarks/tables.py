"""The results of a race, as Markdown."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean, median
from typing import Any

from engines import OURS

Row = dict[str, Any]
# Calls of over so many seconds show what dynamic extents cost in kernels, and not in dispatch.
LONG_SECONDS = 1e-3


def write_table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (titles, *rows)]
    return "\n".join([lines[0], "|---" * len(titles) + "|", *lines[1:]])


def _compare(slower: str, faster: str, rows: list[Row]) -> dict[str, float]:
    timed = [row for row in rows if {slower, faster} <= row["times"].keys()]
    return {row["name"]: row["times"][slower] / row["times"][faster] for row in timed}


def summarize(rows: list[Row]) -> str:
    groups: dict[str, dict[str, float]] = {}
    for row in rows:
        groups.setdefault(row["family"], {})[row["name"]] = row["ratio"]
    groups["**All**"] = {row["name"]: row["ratio"] for row in rows}
    for engine in dict.fromkeys(name for row in rows for name in row["times"] if name not in OURS):
        groups[f"All, against {engine} alone"] = _compare(engine, "einc", rows)
    long = [row for row in rows if row["times"]["einc"] > LONG_SECONDS]
    groups["Over 1 ms, dynamic extents against static ones"] = _compare(
        "einc", "einc-dynamic", long
    )
    table = write_table(
        ["Family", "Cases", "Geometric mean", "Worst"],
        (
            [title, len(own), f"{geometric_mean(own.values()):.2f}", f"{min(own.values()):.2f}"]
            for title, own in groups.items()
            if own
        ),
    )
    firsts = [
        f"{median(seconds) * 1e3:.0f} ms for {engine}"
        for engine in ("einc", "xla")
        if (seconds := [row["first_call"][engine] for row in rows if engine in row["times"]])
    ]
    return f"{table}\n\nThe median first call, compilation included, takes {' and '.join(firsts)}."


def list_cases(rows: list[Row]) -> str:
    return write_table(
        ["Case", "Equation", "Einc, ms", "Fastest peer", "Ratio"],
        (
            [
                row["name"],
                f"`{row['equation']}`",
                f"{row['times']['einc'] * 1e3:.3g}",
                row["best_peer"],
                f"{row['ratio']:.2f}",
            ]
            for row in rows
        ),
    )
