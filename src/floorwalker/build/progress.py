"""How a build says what it is doing."""

from collections.abc import Callable, Iterator, Sequence

Progress = Callable[[str, int, int], None]  # the stage, the steps done, and the steps in all


def silently(stage: str, done: int, total: int) -> None:
    pass


def tracked[T](steps: Sequence[T], stage: str, progress: Progress) -> Iterator[T]:
    for done, step in enumerate(steps):
        if done % (len(steps) // 100 + 1) == 0:
            progress(stage, done, len(steps))
        yield step
