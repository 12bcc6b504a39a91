"""The one settings file. Everything an operator may change comes from the environment."""

import ssl
from email.utils import quote
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
from django.conf import global_settings

from boards.jobfiles.refusals import Limits
from hbench_site.environment import (
    choice,
    contact,
    data_dir,
    env,
    generated_secret_key,
    one_line,
    origin,
    required,
    switch,
    url,
    whole_number,
)

django_stubs_ext.monkeypatch()

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates, static files and docs inside the package; a checkout has them beside it.
INSTALLED = (PACKAGE_DIR / "templates").is_dir()
ASSETS_DIR = PACKAGE_DIR if INSTALLED else PACKAGE_DIR.parent
DATA_DIR = data_dir(Path("~/.local/share/hbench-site") if INSTALLED else ASSETS_DIR / "data")

DEBUG = switch("HBENCH_DEBUG", False)
S3_BUCKET = env.str("HBENCH_S3_BUCKET", "")
# Processes that share no folder cannot share a generated key.
SECRET_KEY = required("HBENCH_SECRET_KEY", by=S3_BUCKET and "HBENCH_S3_BUCKET") or generated_secret_key(DATA_DIR)

# `serve` writes it, so that task processes and commands link to the port in use.
PORT_FILE = DATA_DIR / "port"
SITE_URL = origin("HBENCH_SITE_URL", f"http://127.0.0.1:{PORT_FILE.read_text() if PORT_FILE.exists() else 8000}")
ALLOWED_HOSTS = [urlsplit(SITE_URL).hostname, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
IS_HTTPS = SITE_URL.startswith("https:")
# The site itself speaks plain HTTP, so HTTPS means a proxy.
N_PROXIES = whole_number("HBENCH_PROXIES", int(IS_HTTPS), least=int(IS_HTTPS))
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if N_PROXIES else None
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = IS_HTTPS
SECURE_REDIRECT_EXEMPT = [r"^api/v1", r"^(healthz|readyz|metrics)$"]
# Browsers' preload lists ask for a year, so the default cannot put a site on them.
SECURE_HSTS_SECONDS = whole_number("HBENCH_HSTS_SECONDS", 30 * 86_400, least=0) if IS_HTTPS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = IS_HTTPS
SITE_NAME = one_line("HBENCH_SITE_NAME", longest=100) or "hbench"
DATA_LICENCE = one_line("HBENCH_DATA_LICENCE", longest=300)
CONTACT = contact("HBENCH_CONTACT")
IS_PRIVATE = switch("HBENCH_PRIVATE", False)
METRICS_TOKEN = env.str("HBENCH_METRICS_TOKEN", "")

JOB_LIMITS = Limits(
    **{name: whole_number(f"HBENCH_MAX_{name.upper()}", default) for name, default in vars(Limits()).items()}
)
UPLOAD_WAIT_SECONDS = whole_number("HBENCH_UPLOAD_WAIT_SECONDS", 60, least=0)
# Work that has shown no sign of life for this long is started again.
TASK_LEASE_SECONDS = whole_number("HBENCH_TASK_LEASE_SECONDS", 60)
PAGE_SIZE = 50
HOURLY_LIMITS = {
    "uploads": whole_number("HBENCH_UPLOADS_PER_HOUR", 1000),
    "check-ins": whole_number("HBENCH_CHECK_INS_PER_HOUR", 1000),
    "receipts": whole_number("HBENCH_RECEIPTS_PER_HOUR", 1_000_000),
    "identifications": whole_number("HBENCH_IDENTIFICATIONS_PER_HOUR", 600),
    "reports": whole_number("HBENCH_REPORTS_PER_HOUR", 10),
    "replies": whole_number("HBENCH_REPLIES_PER_HOUR", 20),
    "searches": whole_number("HBENCH_SEARCHES_PER_HOUR", 300),
    "snapshots": whole_number("HBENCH_SNAPSHOTS_PER_HOUR", 20),
    "downloads": whole_number("HBENCH_DOWNLOADS_PER_HOUR", 60),
    "invitations": whole_number("HBENCH_INVITATIONS_PER_HOUR", 100),
    "edits": whole_number("HBENCH_EDITS_PER_HOUR", 120),
    "held forms": 60,
}
QUOTA_BYTES = whole_number("HBENCH_QUOTA_BYTES", 20 * 2**30)
# Anyone may ask which board, and the web process reads the files.
IDENTIFY_BYTES = whole_number("HBENCH_MAX_IDENTIFY_BYTES", 32 * 2**20)

INSTALLED_APPS = [
    "hbench_site",
    "boards",
    "catalog",
    "hbench_site.admin_site.MaintainersConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "django_htmx",
    "drf_spectacular",
    "knox",
    "rest_framework",
    "simple_history",
    "template_partials",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "hbench_site.metrics.observe_requests",
    "hbench_site.cors.allow_any_origin",
    "hbench_site.middleware.cache_headers",
    "django.middleware.http.ConditionalGetMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "hbench_site.middleware.refuse_nul",
    "hbench_site.middleware.RefuseLargeForms",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "boards.views.secret_links.note_links",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "simple_history.middleware.HistoryRequestMiddleware",
    "hbench_site.posts.middleware.FormsArriveOnce",
    "hbench_site.private.PrivateSite",
    "hbench_site.middleware.DeletedMeanwhile",
    "hbench_site.middleware.TryAgainLater",
]
CSRF_FAILURE_VIEW = "hbench_site.posts.held.csrf_failure"

ROOT_URLCONF = "hbench_site.urls"
WSGI_APPLICATION = "hbench_site.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "hbench_site.context_processors.site",
            ],
            "builtins": [
                "boards.templatetags.charts",
                "boards.templatetags.entries",
                "boards.templatetags.formatting",
                "boards.templatetags.paging",
                "boards.templatetags.ranking",
                "boards.templatetags.reports",
                "boards.templatetags.steps",
                "boards.templatetags.trials",
                "catalog.templatetags.catalog_banners",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "template_partials.templatetags.partials",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True

TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

DATABASE_URL = url("DATABASE_URL", "", "postgres", "postgresql")
DATABASES: dict[str, dict[str, Any]] = {
    "default": env.db_url_config(DATABASE_URL)
    if DATABASE_URL
    else {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "site.sqlite3",
        "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL", "transaction_mode": "IMMEDIATE", "timeout": 120},
    }
}
DATABASES["default"] |= {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}
if DATABASE_URL:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)

CACHES = {
    # allauth counts failed sign-ins here, so all processes must share it.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "rate_limits",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    },
    "boards": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "LOCATION": "boards"},
    "process": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 20_000}},
}
SIMPLE_HISTORY_REVERT_DISABLED = True

MEDIA_ROOT = DATA_DIR / "jobs"
if S3_BUCKET:
    from botocore.config import Config

    STORAGES = global_settings.STORAGES | {"default": {"BACKEND": "storages.backends.s3.S3Storage"}}
    AWS_STORAGE_BUCKET_NAME = S3_BUCKET
    AWS_S3_ENDPOINT_URL = url("HBENCH_S3_ENDPOINT_URL", "", "http", "https") or None
    # Left at 0, a whole archive would be held in memory.
    AWS_S3_MAX_MEMORY_SIZE = 2**23
    AWS_S3_CLIENT_CONFIG = Config(connect_timeout=5, retries={"mode": "standard", "max_attempts": 2})
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "tmp"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]

CELERY_BROKER_URL = url("CELERY_BROKER_URL", "", "redis", "rediss") or "memory://localhost"
if CELERY_BROKER_URL.startswith("rediss:"):
    # kombu would trust any certificate.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
CELERY_TASK_ALWAYS_EAGER = CELERY_BROKER_URL == "memory://localhost"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_MAX_MEMORY_PER_CHILD = 400_000
# A request must not hang on a broker that is down. Its upload is stored, and is queued again later.
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 3, "socket_timeout": 10}
# Rows bring back lost work. Restoring messages too would crash a worker that holds one when Redis goes down.
CELERY_BROKER_TRANSPORT_OPTIONS["ack_emulation"] = False
CELERY_TASK_PUBLISH_RETRY_POLICY = {"max_retries": 1}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    "resume dropped work": {"task": "boards.tasks.resume_dropped_work", "schedule": TASK_LEASE_SECONDS / 2},
    "clear temporary files": {"task": "hbench_site.tasks.clear_temporary_files", "schedule": 3600},
    "clear expired rows": {"task": "hbench_site.tasks.clear_expired_rows", "schedule": 3600},
}

AUTH_USER_MODEL = "hbench_site.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "bench"

EMAIL_URL = url("EMAIL_URL", "", "smtp", "smtp+tls", "smtp+ssl")
globals().update(env.email_url_config(EMAIL_URL or "consolemail://"))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("HBENCH_MAIL_FROM", "") or f'"{quote(SITE_NAME)}" <noreply@{urlsplit(SITE_URL).hostname}>'
EMAIL_SUBJECT_PREFIX = ACCOUNT_EMAIL_SUBJECT_PREFIX = f"[{SITE_NAME}] "

SIGN_UP_IS_OPEN = switch("HBENCH_SIGN_UP", not IS_PRIVATE)
ACCOUNT_ADAPTER = "hbench_site.accounts.adapters.AccountAdapter"
ACCOUNT_FORMS = {
    "login": "hbench_site.accounts.forms.LoginForm",
    "signup": "hbench_site.accounts.forms.SignupForm",
    "add_email": "hbench_site.accounts.forms.AddEmailForm",
    "set_password": "hbench_site.accounts.forms.SetPasswordForm",
    "change_password": "hbench_site.accounts.forms.ChangePasswordForm",
    "reset_password": "hbench_site.accounts.forms.ResetPasswordForm",
    "reset_password_from_key": "hbench_site.accounts.forms.ResetPasswordKeyForm",
}
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*", "password2*"]
# Nobody but the operator can read mail that goes to the console.
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if switch("HBENCH_CONFIRM_EMAIL", bool(EMAIL_URL)) else "optional"
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
# The site's commands create the first three, and would give their jobs to anyone who had taken the name.
ACCOUNT_USERNAME_BLACKLIST = ["local", "example", "maintainer", "maintainers", "admin", "hbench", SITE_NAME]
ACCOUNT_USERNAME_VALIDATORS = "hbench_site.accounts.adapters.NAME_VALIDATORS"
ALLAUTH_TRUSTED_PROXY_COUNT = N_PROXIES

GITHUB_CLIENT_ID = env.str("HBENCH_GITHUB_CLIENT_ID", "")
if GITHUB_CLIENT_ID:
    INSTALLED_APPS.append("allauth.socialaccount.providers.github")
    github = {
        "APP": {
            "client_id": GITHUB_CLIENT_ID,
            "secret": required("HBENCH_GITHUB_CLIENT_SECRET", by="HBENCH_GITHUB_CLIENT_ID"),
        }
    }
    enterprise = url("HBENCH_GITHUB_URL", "", "http", "https")
    SOCIALACCOUNT_PROVIDERS = {
        "github": github | {"SCOPE": ["user:email"]} | ({"GITHUB_URL": enterprise} if enterprise else {})
    }

KNOX_TOKEN_MODEL = "hbench_site.Token"
REST_KNOX = {"AUTH_HEADER_PREFIX": "Bearer", "TOKEN_TTL": None, "TOKEN_PREFIX": "hbs_", "TOKEN_MODEL": KNOX_TOKEN_MODEL}
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "hbench_site.accounts.tokens.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "boards.api.pagination.ResultsAndNext",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "boards.api.errors.handle_exception",
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "boards.api.negotiation.AlwaysJson",
    "URL_FORMAT_OVERRIDE": None,
    "NUM_PROXIES": N_PROXIES,
}
SPECTACULAR_SETTINGS = {
    "TITLE": f"{SITE_NAME} API",
    "DESCRIPTION": "Reading needs no account. Uploading needs a token, sent as `Authorization: Bearer <token>`.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "ENUM_NAME_OVERRIDES": {"VerdictEnum": "boards.api.compare.VERDICTS"},
}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

LOG_FORMAT = choice("HBENCH_LOG_FORMAT", "text", "json")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(levelname)s %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": "%(levelname)s %(name)s %(message)s",
            "timestamp": True,
        },
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": "INFO" if LOG_FORMAT == "json" else "WARNING"} for name in ("boards", "hbench_site")},
        # It would warn of every 404, with a path that may hold a key.
        "django.request": {"level": "ERROR"},
    },
}
