from django.apps import AppConfig


class BoardsConfig(AppConfig):
    name = "boards"

    def ready(self) -> None:
        from boards.placing import follow_catalog
        from catalog.changes import catalog_changed

        catalog_changed.connect(follow_catalog)
