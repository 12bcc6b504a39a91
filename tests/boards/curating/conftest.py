import pytest

from catalog.models import Dataset


@pytest.fixture
def dataset(owner):
    """Shell Basics, curated by `owner`."""
    Dataset.objects.filter(slug="shell-basics").update(curator=owner.user)
    return Dataset.objects.get(slug="shell-basics")
