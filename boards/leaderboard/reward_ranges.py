"""Decides whether the default range of rewards can hold for a dataset that has just become known."""

from django.db.models import Q

from boards.models import EntryDetail
from catalog.changes import changing_catalog, exclusive_write
from catalog.models import Dataset


def settle_assumed_ranges() -> None:
    """Call it once the stored entries are placed. Their rewards may show that the dataset has another scale."""
    with exclusive_write():
        for dataset in Dataset.objects.filter(range_state=Dataset.RangeState.ASSUMED):
            row, (lowest, highest) = Dataset.objects.filter(pk=dataset.pk), dataset.reward_range or (0, 1)
            outside = Q(lowest_reward__lt=lowest) | Q(highest_reward__gt=highest)
            if EntryDetail.objects.filter(outside, entry__board__dataset=dataset).exists():
                with changing_catalog():
                    row.update(reward_range=None, range_state=Dataset.RangeState.ASKED)
            else:
                row.update(range_state=Dataset.RangeState.SET)
