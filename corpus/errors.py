"""The one error that users see as a message, and not as a traceback."""


class LowerdiffError(Exception):
    """The job cannot be done. The message names the cause in a line, and the exit status is 2."""
