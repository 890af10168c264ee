"""The errors that users are meant to read."""


class TokenprintError(Exception):
    """Bad input or a missing resource. The message names the cause and the cure; no traceback is shown."""
