from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "hbench_site"
    verbose_name = "Site"

    def ready(self) -> None:
        from allauth.account.signals import password_reset

        from hbench_site.accounts.adapters import end_lockout

        password_reset.connect(end_lockout)
