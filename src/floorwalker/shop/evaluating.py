"""Evaluate the shop's ranking, here or in a process of its own. The last result is kept, for the console."""

from collections.abc import Sequence
from pathlib import Path

from floorwalker.data.errors import InputError
from floorwalker.data.evaluation import Evaluation
from floorwalker.data.overview import EvaluationStatus
from floorwalker.shop.jobs import Job, Progress
from floorwalker.store.folder import Folder


def evaluate_and_report(
    folder: Folder, encoders: Sequence[str], report: Path | None, progress: Progress | None
) -> Evaluation:
    from floorwalker.evaluation import evaluate, render  # PyTorch and Matplotlib are slow to import
    from floorwalker.shop.publishing import held

    if report is not None and (report.is_dir() or not report.parent.is_dir()):
        raise InputError(f"{report}: the report needs a file name in a folder that exists")

    def work(progress: Progress) -> Evaluation:
        with held(folder, "evaluating") as (catalog, sources, _, scratch):
            return evaluate(catalog, sources, folder.settings(), encoders, scratch, progress)

    found = _job(folder).run(work, progress)
    if report is not None:
        try:
            report.write_text(render(found, folder.path.name), "utf-8")
        except OSError as error:
            raise InputError(f"{report}: {error.strerror}") from None
        found.report = str(report)
    return found


def start_evaluation(folder: Folder) -> EvaluationStatus:
    return _job(folder).start("floorwalker", "evaluate", str(folder.path))


def evaluation_status(folder: Folder) -> EvaluationStatus:
    return _job(folder).status()


def _job(folder: Folder) -> Job[EvaluationStatus]:
    return Job(folder, "evaluation", EvaluationStatus)
