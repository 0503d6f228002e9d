"""Read a PostgreSQL URL. No message here repeats any part of it."""

import re
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from trainhouse.errors import UsageError

# With a bare @ or / in the password, libpq takes a piece of it for the host or port and prints that in its errors.
UNAMBIGUOUS_URL = re.compile(r"postgres(?:ql)?://(?:[^@/]*@)?[^@]*")
DEFAULTS = {"connect_timeout": 10, "application_name": "trainhouse"}


def connection_parameters(url: str) -> dict[str, Any]:
    with suppress(psycopg.Error, UnicodeError):  # libpq's complaint would quote the URL
        if UNAMBIGUOUS_URL.fullmatch(url):
            return {**DEFAULTS, **conninfo_to_dict(url), "client_encoding": "utf8"}
    raise UsageError(
        "This is not a valid PostgreSQL URL. Write it as postgresql://USER:PASSWORD@HOST:5432/DATABASE.\n"
        "Within a name or password, write @ as %40, / as %2F, % as %25 and a space as %20."
    )
