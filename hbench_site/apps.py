from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "hbench_site"
    verbose_name = "Users"
