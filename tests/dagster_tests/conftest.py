import pytest
from dagster_tests.daemons import Played

from etl_assets.instance import open_instance


@pytest.fixture
def configure(project, docs):
    """Writes a config with `docs` as the source and two files to a shard."""

    def write(more=""):
        (project / "docmill.toml").write_text(
            f'[[sources]]\npath = "docs"\n[sync]\nshard_files = 2\nworkers = 1\n{more}'
        )

    write()
    return write


@pytest.fixture
def instance(corpus, configure):
    with open_instance(corpus.project) as opened:
        yield opened


@pytest.fixture
def daemon(project, instance):
    return Played(project, instance)
