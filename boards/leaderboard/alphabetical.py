from typing import Any

from django.db.models import Func, TextField


class Alphabetical(Func):
    """A sort key that ignores the case of A to Z. SQLite knows no other letters, so PostgreSQL is held to the same."""

    function = "LOWER"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template='LOWER(%(expressions)s COLLATE "C")', **context)
