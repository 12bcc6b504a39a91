from django.contrib import admin
from django.contrib.auth.admin import UserAdmin

from hbench_site.models import User

admin.site.register(User, UserAdmin)
