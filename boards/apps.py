from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save, pre_delete


class BoardsConfig(AppConfig):
    name = "boards"

    def ready(self) -> None:
        from boards.catalog_changes import follow_catalog
        from boards.leaderboard.boards import renew_boards_of_assessment, unfeature_boards
        from boards.proposals.files import delete_file_of
        from boards.tasks.jobs import read_soon
        from catalog.changes import catalog_changed

        catalog_changed.connect(follow_catalog)
        pre_delete.connect(unfeature_boards, "catalog.Dataset")
        post_save.connect(renew_boards_of_assessment, "catalog.Assessment")
        post_delete.connect(delete_file_of, "boards.Proposal")
        post_delete.connect(delete_file_of, "boards.ProposalReading")
        post_save.connect(read_soon, "boards.PendingReading")
