"""Failures that the user is told about. Each message names the cause and the remedy."""


class AppError(Exception):
    """An operation failed. The command line exits with status 1."""


class InputError(AppError):
    """Wrong usage or unreadable input. The command line exits with status 2."""


class LockedError(InputError):
    """Another program holds the file. Trying again at once would only wait again."""


class Cancelled(Exception):
    """The user stopped the operation."""
