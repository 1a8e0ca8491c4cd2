"""One build's view, and what it makes of each entry of the change log."""

from typing import Any

from floorwalker.data.changes import Erasure, Event, ProductChange, Publication, Revision
from floorwalker.data.experiments import DOCUMENT, Experiments
from floorwalker.data.rules import Rules
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.view import View
from floorwalker.store.log import ChangeLog
from floorwalker.store.snapshots import Label

IMPORTED = Revision("catalog")  # an import has changed the catalog in ways that the log does not spell out
END = 2**62  # past every position
_FOLLOWED = Event, ProductChange, Erasure, Publication, Revision


class Track:
    """One thread at a time may advance it, while any number read its view."""

    def __init__(self, log: ChangeLog, label: Label, view: View) -> None:
        self._log, self.label, self.view = log, label, view
        self.experiments = log.document(DOCUMENT, Experiments)
        self.unindexed: int | None = None  # the position of the first change that only a refresh can show in full
        self.lacks_import = False
        self.published: int | None = None  # where it stood before a publication that has not been dealt with

    @classmethod
    def of(cls, log: ChangeLog, label: Label, snapshot: Snapshot) -> Track:
        track = cls(log, label, View(snapshot))
        track.view.follow_rules(log.document("rules", Rules))
        track.advance()
        return track

    def advance(self) -> None:
        start, head = self.view.position, self._log.head()
        # Read to the end: if a publication has dropped some entries, this same reading has the publication.
        changes = self._log.read(start, END, _FOLLOWED)
        # Documents come first, since other threads take the view for current as soon as its position is.
        revised = {change.document for _, change in changes if isinstance(change, Revision)}
        is_published = any(isinstance(change, Publication) for _, change in changes)
        if is_published or "rules" in revised:
            self.view.follow_rules(self._log.document("rules", Rules))
        if is_published or DOCUMENT in revised:
            self.experiments = self._log.document(DOCUMENT, Experiments)
        if is_published and self.published is None:
            self.published = start
        for position, change in changes:
            self._apply(position, change)
        self.view.position = max(head, self.view.position)

    def is_refreshed_by(self, label: Label) -> bool:
        return (label.build, label.position) == (self.label.build, self.label.position)

    def is_sound_beside(self, label: Label) -> bool:
        """Whether its prices, stock and erasures are as current as those of a snapshot that is to replace it."""
        return not self.lacks_import and (self.published is None or label.position <= self.published)

    def moved_to(self, label: Label, snapshot: Snapshot) -> Track:
        """On a refresh of its snapshot. Shoppers' live actions carry over, and need no replay."""
        moved, position = Track(self._log, label, self.view.moved_to(snapshot)), self.view.position
        for entry in self._log.read(label.catalog_position, position, [ProductChange, Revision]):
            moved._apply(*entry)
        was_known, is_known = self.view.snapshot.products.variants_named, snapshot.products.variants_named
        for at, event in self._log.read(self.unindexed or position, position, [Event]):
            if event.item and not was_known(event.item) and is_known(event.item):
                moved._apply(at, event)
        moved.view.position, moved.published = position, self.published
        return moved

    def _apply(self, position: int, change: Any) -> None:
        is_import = change == IMPORTED
        if is_import or isinstance(change, ProductChange):
            if position <= self.label.catalog_position:
                return
            if is_import or not (self.unindexed or self.view.snapshot.products.can_change(change.id, change.values)):
                self.unindexed = self.unindexed or position
            self.lacks_import |= is_import
        self.view.apply(position, change)
