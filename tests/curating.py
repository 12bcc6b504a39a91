"""A curator's steps in the browser."""

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.forms import Form

CURATE, HISTORY = "/datasets/shell-basics/curate/", "/datasets/shell-basics/history/"


def send(account, page="", **fields):
    """Opens a curating page and sends its form. Where there is a preview, this returns it."""
    return Form(account.browser.get(CURATE + page)).send(fields)


def confirm(preview, **fields):
    return Form(preview).send(fields)


def change_rules(account, **rules):
    return confirm(send(account, "rules/", **rules), reason="As in the paper.")


def removal(account, name):
    return account.browser.post(f"{CURATE}subset/remove/?name={name}", follow=True)


def sheet(account, content):
    data = content.encode() if isinstance(content, str) else content
    return send(account, "metadata/", file=SimpleUploadedFile("metadata.csv", data))


def listed(preview):
    """By what would happen to them: the entries' ids, and whether each is marked as the curator's."""
    lists = preview.context["preview"]["effects"].listed()
    return {each["group"].verb: {entry.pk: is_own for entry, _, is_own in each["rows"]} for each in lists}
