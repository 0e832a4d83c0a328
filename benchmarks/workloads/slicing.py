"""Sets our sliced orders against cotengra's, under a sixteenth of our largest intermediate."""

import time

import einc
from networks import circuit, search_with_cotengra


def main() -> None:
    print("| Circuit | Limit | Multiply-adds | Of cotengra's | Search, s | cotengra's, s |")
    print("|---" * 6 + "|")
    for size in (5, 5, 12), (5, 6, 14), (6, 6, 14):
        network = equation, arrays = circuit(*size)
        limit = int(einc.einsum_path(equation, *arrays)[0].largest) // 16
        start = time.perf_counter()
        path, _ = einc.einsum_path(equation, *arrays, optimize=("greedy", limit))
        middle = time.perf_counter()
        theirs = search_with_cotengra(network, limit).contraction_cost()
        seconds = f"{middle - start:.2f} | {time.perf_counter() - middle:.2f}"
        name = "×".join(map(str, size))
        print(f"| {name} | {limit} | {path.work:.2e} | {path.work / theirs:.2f} | {seconds} |")


if __name__ == "__main__":
    main()
