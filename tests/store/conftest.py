import shutil

import pytest
from shop.conftest import original
from shop.conftest import shop as embedded
from store.services import BUCKET, postgres_server, s3_server

from floorwalker import Shop
from floorwalker.shop.sharing import share
from floorwalker.store.folder import Folder

__all__ = ["embedded", "original"]


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as environment, pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        yield f"s3://{BUCKET}/tests"


@pytest.fixture
def shared(embedded, postgres, tmp_path):
    """The built shop, moved to PostgreSQL and a shared folder."""
    (tmp_path / "files").mkdir()
    share(Folder(embedded.path), postgres.new_database(), tmp_path / "files")
    return Shop(embedded.path)


@pytest.fixture(params=["embedded", pytest.param("shared", marks=pytest.mark.slow)])
def shop(request):
    """A test of this shop runs unchanged on SQLite and on PostgreSQL."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def folder(shop):
    return Folder(shop.path)


@pytest.fixture
def replica_of(tmp_path_factory):
    """Opens a shared shop as another machine would."""

    def replica(shop):
        path = tmp_path_factory.mktemp("replica")
        for name in ("shared.toml", "settings.toml"):
            shutil.copy(shop.path / name, path)
        return Shop(path)

    return replica
