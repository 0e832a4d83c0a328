"""Draws a race: a dot for each case, in a row for each family."""

from pathlib import Path
from statistics import geometric_mean
from typing import Any

import matplotlib.pyplot as plt


def draw(rows: list[dict[str, Any]], path: Path) -> None:
    families = list(dict.fromkeys(row["family"] for row in rows))
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "einc"})
    figure, axes = plt.subplots(figsize=(8, 1 + 0.33 * len(families)), layout="constrained")
    for place, family in enumerate(families):
        ratios = [row["ratio"] for row in rows if row["family"] == family]
        axes.scatter(ratios, [place] * len(ratios), color="tab:blue", alpha=0.55, linewidths=0)
        axes.scatter(geometric_mean(ratios), place, color="black", marker="|", s=260)
    axes.axvline(1, color="tab:red", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_yticks(range(len(families)), families)
    axes.set_ylim(len(families) - 0.5, -0.5)
    axes.set_xlabel("Einc's speed over the fastest peer's on each case (bar: geometric mean)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
