from django.apps import AppConfig
from django.db.models.signals import post_save, pre_delete


class BoardsConfig(AppConfig):
    name = "boards"

    def ready(self) -> None:
        from boards.leaderboard.placement import (
            place_after_catalog_change,
            renew_boards_of_assessment,
            unfeature_boards,
        )
        from boards.leaderboard.reward_ranges import settle_assumed_ranges
        from boards.moderation.proposals import close_added
        from boards.pools.refresh import refresh_after_catalog_change
        from catalog.changes import catalog_changed

        catalog_changed.connect(place_after_catalog_change)
        catalog_changed.connect(refresh_after_catalog_change)
        catalog_changed.connect(close_added)
        catalog_changed.connect(settle_assumed_ranges)
        pre_delete.connect(unfeature_boards, "catalog.Dataset")
        post_save.connect(renew_boards_of_assessment, "catalog.Assessment")
