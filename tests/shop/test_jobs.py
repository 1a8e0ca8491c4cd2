import time
from threading import Thread

from floorwalker.data.builds import BuildStatus
from floorwalker.shop.jobs import Job
from floorwalker.store.folder import Folder


def test_a_job_waits_for_one_that_has_ended_to_let_go(shop, monkeypatch):
    """The last one's status is written while it still holds the lock."""
    folder = Folder(shop.path)
    job, runs = Job(folder, "build", BuildStatus), []
    monkeypatch.setattr("floorwalker.shop.jobs.LONGEST_LETTING_GO", 300)
    following = Thread(target=job.run, args=[runs.append])
    with folder.lock("build"):
        following.start()
        time.sleep(0.1)
        assert not runs
    following.join()
    assert (len(runs), job.status().state) == (1, "done")
