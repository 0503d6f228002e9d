"""Errors that a user can mend. They are shown as one message, never as a traceback."""


class TrainhouseError(Exception):
    """The work could not be done. The message gives the cause, then the remedy."""

    exit_code = 1


class UsageError(TrainhouseError):
    """The call itself is wrong: a path that does not exist, an unknown option value."""

    exit_code = 2


class RejectedFile(TrainhouseError):
    """One file cannot be read. It is listed in `dim_source` and the build goes on."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line
