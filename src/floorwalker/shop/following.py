"""Keep one process's view current by following the change log."""

from threading import Lock

from floorwalker.data.changes import Erasure, Event, ProductChange, Revision
from floorwalker.data.experiments import Experiments
from floorwalker.data.rules import Rules
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.view import View
from floorwalker.store.folder import Folder
from floorwalker.store.snapshots import Snapshots

_FOLLOWED = Event, ProductChange, Erasure, Revision


class Follower:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._view: View | None = None
        self._experiments = Experiments()
        self._lock = Lock()

    @property
    def experiments(self) -> Experiments:
        self.view()
        return self._experiments

    def view(self) -> View:
        """A view that holds every change acknowledged so far, by any process."""
        view = self._view
        if view is None or view.position < self._folder.log.head():
            with self._lock:
                view = self._view = self._caught_up(self._view)
        return view

    def _caught_up(self, view: View | None) -> View:
        log = self._folder.log
        while True:
            view = view or View(Snapshots(self._folder).open(Snapshot))
            head = log.head()
            changes = log.read(view.position, head, _FOLLOWED)
            # Asked after reading, since a publication drops the entries that the new snapshot covers.
            if log.manifest().snapshots[-1] == view.snapshot.name:
                break
            view = None
        for position, change in changes:
            view.apply(position, change)
        if view is not self._view or any(isinstance(change, Revision) for _, change in changes):
            view.follow_rules(log.document("rules", Rules))
            self._experiments = log.document("experiments", Experiments)
        view.position = head
        return view
