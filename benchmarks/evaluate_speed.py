"""The time and peak memory of `floorwalker evaluate`, on simulated logs of two sizes. Run it on an idle machine.

    python benchmarks/evaluate_speed.py [SEARCHES...]

The console runs this same command. `Shop.evaluate` saves only its start.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from reporting import print_table


def make_shop(folder: Path, searches: int) -> int:
    from floorwalker import Shop
    from floorwalker.simulation import SimulatedShop

    simulated = SimulatedShop(shoppers=searches // 7)
    events = simulated.events(searches)
    Shop(folder).import_data(simulated.catalog, events)
    return events.height


def measure(searches: int, folder: Path) -> dict[str, str]:
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
        events = pool.submit(make_shop, folder, searches).result()
    started, command = time.perf_counter(), [sys.executable, "-m", "floorwalker", "evaluate", folder, "--json"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return {
        "Searches": f"{searches:,}",
        "Events": f"{events:,}",
        "Seconds": f"{time.perf_counter() - started:.0f}",
        "CPU seconds": f"{usage.ru_utime + usage.ru_stime:.0f}",
        "Peak memory": f"{usage.ru_maxrss / 2**20:.1f} GB",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("searches", type=int, nargs="*", default=[10_000, 100_000])
    with tempfile.TemporaryDirectory() as scratch:
        print_table([measure(count, Path(scratch, str(count))) for count in parser.parse_args().searches])


if __name__ == "__main__":
    main()
