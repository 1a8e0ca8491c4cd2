"""`data.trust` for a log in parts.

One address may send for shoppers in many parts, so no part can apply the caps alone. But no cap spans two weeks: each
part lists what it would count, and each week's lists are capped together.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from floorwalker.build.scratch import new_folder, scan, write
from floorwalker.build.workers import Workers
from floorwalker.data import trust
from floorwalker.data.numbering import logins_of, with_shoppers

Allowed = Callable[[Path], pl.DataFrame]  # from a part's file, to those of its listed rows that the caps leave


def trusted_files(files: list[Path], scratch: Path, workers: Workers) -> list[Path]:
    pages = _capped(_pages, trust.pages_counted, files, new_folder(scratch, "pages"), workers)
    actions = _capped(partial(_actions, pages), trust.actions_counted, files, new_folder(scratch, "actions"), workers)
    return list(workers.map(partial(_keep, pages, actions, new_folder(scratch, "trusted")), files))


def _events(file: Path) -> pl.DataFrame:
    events = scan(file).collect()
    return with_shoppers(events, logins_of(events))


def _pages(file: Path) -> pl.DataFrame:
    return trust.pages_of(_events(file))


def _actions(pages: Allowed, file: Path) -> pl.DataFrame:
    return trust.actions_on(pages(file), _events(file))


def _keep(pages: Allowed, actions: Allowed, folder: Path, file: Path) -> Path:
    write(trust.counted(_events(file), pages(file), actions(file)), folder / file.name)
    return folder / file.name


def _capped(
    listing: Callable[[Path], pl.DataFrame],
    cap: Callable[[pl.DataFrame], pl.DataFrame],
    files: list[Path],
    folder: Path,
    workers: Workers,
) -> Allowed:
    weeks = sorted(set().union(*workers.map(partial(_list, listing, folder), files))) or [0]
    lists = [folder / file.name for file in files]
    return partial(_allowed, list(workers.map(partial(_cap_week, cap, lists, folder), weeks)))


def _list(listing: Callable[[Path], pl.DataFrame], folder: Path, file: Path) -> list[int]:
    rows = listing(file).with_columns(part=pl.lit(file.name), week=trust.WEEK)
    write(rows, folder / file.name)
    return rows["week"].unique().to_list()


def _cap_week(cap: Callable[[pl.DataFrame], pl.DataFrame], lists: list[Path], folder: Path, week: int) -> Path:
    rows = cap(scan(lists).filter(week=week).collect())
    write(rows.sort("part", maintain_order=True), path := folder / f"week-{week}")
    return path


def _allowed(weeks: list[Path], file: Path) -> pl.DataFrame:
    return scan(weeks).filter(part=file.name).drop("part", "week").collect()
