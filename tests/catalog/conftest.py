import pytest

from tests.registries.publishing import example_tasks


@pytest.fixture
def examples(tmp_path):
    return example_tasks(tmp_path)
