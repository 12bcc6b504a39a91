from django.apps import AppConfig
from django.db.models.signals import post_save, pre_delete


class BoardsConfig(AppConfig):
    name = "boards"

    def ready(self) -> None:
        from boards.leaderboard.placement import follow_catalog, show_assessment, unfeature_boards
        from boards.leaderboard.reward_ranges import settle_assumed_ranges
        from catalog.changes import catalog_changed

        catalog_changed.connect(follow_catalog)
        catalog_changed.connect(settle_assumed_ranges)
        pre_delete.connect(unfeature_boards, "catalog.Dataset")
        post_save.connect(show_assessment, "catalog.Assessment")
