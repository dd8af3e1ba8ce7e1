import shutil

import pytest
from dagster_tests.daemons import Played

from docmill.project import Project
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


@pytest.fixture(scope="session")
def new_instance(tmp_path_factory):
    """The folder of one that was never used. Copying it is quicker than making its tables again."""
    with open_instance(Project(tmp_path_factory.mktemp("instance"))) as opened:
        return opened.root_directory


@pytest.fixture
def instance(corpus, configure, new_instance):
    shutil.copytree(new_instance, corpus.project.home / "dagster")
    with open_instance(corpus.project) as opened:
        yield opened


@pytest.fixture
def daemon(project, instance):
    return Played(project, instance)
