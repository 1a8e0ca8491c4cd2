"""How well each user's last action is predicted from the earlier ones, over the whole catalog.

    python benchmarks/merr_next_item.py FOLDER...

Each folder holds an `events.parquet` of purchases or ratings, with the columns time, user and item.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from merr_movielens import as_feedback
from reporting import print_table, with_interval

from floorwalker.data.arrays import Ragged
from floorwalker.merr import Feedback, MerrSvdpp
from floorwalker.metrics import dcg

TOP, WELL_RATED = 10, 4


def hold_out_last(folder: Path) -> tuple[Feedback, dict[int, int]]:
    """The earlier actions, and each user's last item if they liked it and it is new to them."""
    events = pl.read_parquet(folder / "events.parquet").drop_nulls("item").sort("time", maintain_order=True)
    if "rating" not in events.columns:
        events = events.with_columns(rating=np.nan)
    whole = as_feedback(events)
    last = events["user"].is_last_distinct().to_numpy()
    new = events.select(pl.struct("user", "item").is_first_distinct()).to_series().to_numpy()
    wanted = last & new & ~(whole.ratings < WELL_RATED)
    columns = whole.users, whole.items, whole.ratings, whole.weights, events["time"].dt.epoch("us").to_numpy()
    earlier = Feedback(*(column[~last] for column in columns), whole.n_users, whole.n_items)
    return earlier, dict(zip(whole.users[wanted].tolist(), whole.items[wanted].tolist(), strict=True))


def measure(feedback: Feedback, targets: dict[int, int]) -> dict[str, str]:
    start = time.perf_counter()
    factors = MerrSvdpp().fit_numbers(feedback)
    elapsed = time.perf_counter() - start
    entries = Ragged.group(feedback.users, np.arange(len(feedback.users)), feedback.n_users)
    pages = []
    for user in targets:
        history = [column[entries[user]] for column in (feedback.items, feedback.ratings, feedback.weights)]
        scores = factors.scores(factors.taste(*history, user))
        scores[history[0]] = -np.inf
        top = np.argpartition(-scores, TOP)[:TOP]
        pages.append(top[np.argsort(-scores[top])])
    ndcgs = dcg(np.array(pages) == np.array([*targets.values()])[:, None])
    covered = len(np.unique(pages)) / feedback.n_items
    return {"NDCG@10": with_interval(ndcgs), "Catalog covered": f"{covered:.0%}", "Seconds to fit": f"{elapsed:.1f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    rows = []
    for folder in parser.parse_args().folders:
        feedback, targets = hold_out_last(folder)
        for label, given in ("yes", feedback), ("no", replace(feedback, times=None)):
            data = {"Data": folder.name, "Actions": f"{len(feedback.users):,}", "Times given": label}
            rows.append(data | measure(given, targets))
    print_table(rows)


if __name__ == "__main__":
    main()
