from django.contrib import admin
from django.contrib.auth.admin import UserAdmin

from hbench_site.models import Page, User
from hbench_site.pages.admin import PageAdmin

admin.site.register(User, UserAdmin)
admin.site.register(Page, PageAdmin)
