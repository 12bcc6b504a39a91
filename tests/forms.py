"""Fills in and sends a page's form as a browser would, with its hidden fields and CSRF token."""

from html.parser import HTMLParser

from django.test import Client


def strict_browser(account=None):
    """Unlike Django's test client by default, it is refused without a CSRF token."""
    client = Client(enforce_csrf_checks=True, headers={"Origin": "http://testserver"})
    if account:
        client.force_login(account.user)
    return client


class Form(HTMLParser):
    """The page's own first form that posts, or the first whose action has `action` in it."""

    def __init__(self, page, action=""):
        super().__init__()
        self.client, self.wanted, self.fields = page.client, action, {}
        self.path, self.action, self.is_inside, self.open = page.wsgi_request.get_full_path(), None, False, None
        self.feed(page.text)
        assert self.action, f"There is no such form in {page.text}"

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form" and not self.action and given.get("method") == "post":
            # "Sync now" would contact the shipped datasets' real registries.
            is_on_every_page = given.get("class") == "banner" or given.get("id") == "logout-form"
            if self.wanted in given.get("action", "") and not is_on_every_page:
                self.action, self.is_inside = given.get("action") or self.path, True
        elif self.is_inside and tag == "input" and "name" in given:
            kind = given.get("type")
            if kind not in ("submit", "file") and (kind not in ("checkbox", "radio") or "checked" in given):
                self.fields.setdefault(given["name"], []).append(given.get("value", "on" * (kind == "checkbox")))
        elif self.is_inside and tag in ("textarea", "select"):
            self.open, self.fields[given["name"]] = (tag, given["name"]), [""]
        elif self.open and tag == "option" and "selected" in given:
            self.fields[self.open[1]] = [given["value"]]

    def handle_data(self, data):
        if self.open and self.open[0] == "textarea":
            self.fields[self.open[1]] = [data.removeprefix("\n").replace("\r\n", "\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        self.is_inside &= tag != "form"
        if tag in ("textarea", "select"):
            self.open = None

    def send(self, changes=(), action=""):
        return self.client.post(action or self.action, self.fields | dict(changes), follow=True)
