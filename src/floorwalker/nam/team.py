"""The processes that train one model together."""


class Team:
    """This is a team of one, which keeps no checkpoints.

    In a larger one each member takes a share of every batch. The loss is a sum over searches, so their gradients add up
    to those of the whole batch, and all take the step that one alone would have taken.
    """

    rank, size = 0, 1

    @property
    def share(self) -> slice:
        return slice(self.rank, None, self.size)

    def gather[T](self, own: T) -> list[T]:
        """What each member passed, in order of rank."""
        return [own]

    def checkpoint(self, state: tuple) -> None:
        """Keep this, as it is now, for a later team to go on from."""

    def last_checkpoint(self) -> tuple | None:
        return None


ALONE = Team()
