import pytest

from s3_server import running_s3
from trainhouse.lake.store import open_filesystem


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def warehouse(tmp_path):
    return tmp_path / "warehouse"


@pytest.fixture(scope="session")
def s3_environment(tmp_path_factory):
    with running_s3(tmp_path_factory.mktemp("s3")) as environment:
        yield environment


@pytest.fixture
def s3(s3_environment, monkeypatch):
    """The file system of the test server, which builds and their child processes now use too."""
    for name, value in s3_environment.items():
        monkeypatch.setenv(name, value)
    return open_filesystem("s3://team")


@pytest.fixture
def prefix(s3, tmp_path):
    return f"s3://team/{tmp_path.name}"
