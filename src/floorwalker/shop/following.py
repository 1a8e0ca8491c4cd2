"""Keep one process's views current: follow the change log, and switch to each snapshot that is published."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread
from time import monotonic

from floorwalker.data.errors import ShopError
from floorwalker.data.experiments import Experiments
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.view import View
from floorwalker.shop.tracks import Track
from floorwalker.shop.warming import warm
from floorwalker.store.database import Busy
from floorwalker.store.folder import Folder
from floorwalker.store.snapshots import Label, Snapshots

POLL = 0.1  # seconds between looks at the log, in the background
RETRY = 30.0  # seconds before a snapshot that would not open, or a refresh that failed, is tried again
SERVED = None  # in place of a build's name

_logger = logging.getLogger(__name__)


class Follower:
    """Left alone, a request does what is due: it refreshes, or opens a snapshot. While `attended`, none has to."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._snapshots = folder, Snapshots(folder)
        self._tracks: dict[str | None, Track] = {}
        self._due: dict[str | None, float] = {}  # when to open the newest snapshot of each build that lags
        self._refresh_due = 0.0
        self._is_attended = False
        self._advancing, self._preparing = Lock(), Lock()

    def view(self, snapshot: str | None = SERVED) -> View:
        """It holds every change acknowledged so far, by any process. The served build stands in for one that cannot."""
        served = self._indexed(SERVED)
        if snapshot in (SERVED, served.label.build):
            return served.view
        if snapshot in self._tracks or self._due.get(snapshot, 0) <= monotonic():
            try:
                other = self._indexed(snapshot)
                if snapshot in self._tracks and (served.lacks_import or not other.lacks_import):
                    return other.view
            except ShopError as error:
                self._postpone(snapshot, error)
        return served.view

    @property
    def experiments(self) -> Experiments:
        """As of the last call of `view`, which saves a request a second look at the log."""
        return (self._tracks.get(SERVED) or self._current(SERVED)).experiments

    @property
    def needs_refresh(self) -> bool:
        return any(track.unindexed and build not in self._due for build, track in list(self._tracks.items()))

    def known(self, names: set[str]) -> set[str]:
        """Those that name a product, variant or SKU that is served. Writers ask, so this never refreshes."""
        try:
            return set(filter(self._current(SERVED).view.snapshot.products.variants_named, names))
        except ShopError:
            return set()

    def warm_up(self) -> None:
        """Switch to the newest snapshot now, and load its kernels."""
        if self._is_attended:
            self._look_ahead()
        warm(self.view())

    @contextmanager
    def attended(self) -> Iterator[None]:
        """A thread opens and warms new snapshots, while requests keep the old. Refreshing is left to the caller."""
        stop = Event()

        def attend() -> None:
            while not stop.wait(POLL):
                try:
                    self._look_ahead()
                except Exception:
                    _logger.exception("The newest snapshot could not be prepared")
                    stop.wait(RETRY)

        self._prepare(SERVED)
        thread = Thread(target=attend, name="follower", daemon=True)
        self._is_attended = True
        thread.start()
        try:
            warm(self.view())
            yield
        finally:
            self._is_attended = False
            stop.set()
            thread.join()
            self._tracks = {}  # one may be waiting for the thread to replace it

    def _indexed(self, build: str | None) -> Track:
        track = self._current(build)
        if self._is_attended:
            return track
        if self._due.get(build, math.inf) <= monotonic():
            track.published = track.view.position  # so that it is looked into again
        if not track.unindexed or monotonic() < self._refresh_due:
            return track
        from floorwalker.shop.publishing import catch_up

        try:
            with suppress(Busy):  # someone else is at it, and only one request need wait
                catch_up(self._folder, [track.label.build], blocking=False)
        except ShopError as error:
            _logger.warning("New and edited products could not be indexed. %s", error)
            self._refresh_due = monotonic() + RETRY
        return self._current(build)

    def _current(self, build: str | None) -> Track:
        track = self._tracks.get(build)
        try:
            if track is None or track.view.position < self._folder.log.head() or track.published is not None:
                with self._advancing:
                    track = self._advanced(build)
        except ShopError:
            if track is None:  # else the database is down, and a slightly old answer is better than none
                raise
        return track

    def _advanced(self, build: str | None) -> Track:
        if track := self._tracks.get(build):
            track.advance()
        else:
            track = self._tracks[build] = Track.of(self._folder.log, *self._open(build, None))
        while track.published is not None:
            try:
                if (label := self._snapshots.find(build)).folder == track.label.folder:
                    self._due.pop(build, None)
                elif self._is_attended and track.is_sound_beside(label):
                    self._due[build] = 0
                else:
                    label, snapshot = self._open(build, track)
                    is_refresh = track.is_refreshed_by(label)
                    track = (
                        track.moved_to(label, snapshot) if is_refresh else Track.of(self._folder.log, label, snapshot)
                    )
                    self._tracks[build] = track
                    continue
            except ShopError as error:
                self._postpone(build, error)
            track.published = None
        return track

    def _look_ahead(self) -> None:
        with self._preparing:
            served = self._current(SERVED)
            running = served.experiments.running
            staying = set() if SERVED in self._due else {served.label.build}
            wanted = [*(running.snapshots - staying if running else ()), SERVED]
            for build in self._tracks.keys() - wanted:
                self._tracks.pop(build, None)
            for build in wanted:
                if build in self._tracks:
                    self._current(build)
                if self._due.get(build, math.inf if build in self._tracks else 0) <= monotonic():
                    try:
                        self._prepare(build)
                    except ShopError as error:
                        self._postpone(build, error)

    def _prepare(self, build: str | None) -> None:
        """The slow part of a switch is done before taking the lock that requests wait for."""
        old = self._tracks.get(build)
        label, snapshot = self._open(build, old, contents=True)
        new = None if old and old.is_refreshed_by(label) else Track.of(self._folder.log, label, snapshot)
        if new:
            warm(new.view)
        with self._advancing:
            if self._tracks.get(build) is old:  # else a request could not wait
                track = self._tracks[build] = new or self._tracks[build].moved_to(label, snapshot)
                track.published = track.published or track.view.position  # it may have been replaced in its turn
                self._advanced(build)

    def _open(self, build: str | None, old: Track | None, *, contents: bool = False) -> tuple[Label, Snapshot]:
        while True:
            label = self._snapshots.find(build)
            try:
                if old and old.is_refreshed_by(label):  # the ranker is the one part that is slow to load
                    return label, self._snapshots.open(label, Snapshot, ranker=old.view.snapshot.ranker)
                self._snapshots.check(label, contents=contents)
                return label, self._snapshots.open(label, Snapshot)
            except ShopError:
                if label.folder in self._snapshots.folders():  # else it was replaced meanwhile
                    raise

    def _postpone(self, build: str | None, error: ShopError) -> None:
        _logger.warning("Still serving the snapshot in hand. %s", error)
        self._due[build] = monotonic() + RETRY
        if build is not SERVED:
            self._tracks.pop(build, None)
