import os

import pytest
from support.project import Project

OUTER_SETTINGS = ("ORCHA_", "GITHUB_", "AWS_", "PYTEST_XDIST_", "OPENAI_")


@pytest.fixture(autouse=True, scope="session")
def _own_environment():
    """No test inherits the developer's pipeline, credentials or CI variables."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(OUTER_SETTINGS) or name == "CI":
                patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield


@pytest.fixture
def project(pytester, tmp_path_factory):
    return Project(pytester, tmp_path_factory.mktemp("desk"))
