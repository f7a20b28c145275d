"""Defines the failures that the user is told about. Each message names the cause and the remedy."""

_CAUSES_FOLLOWED = 12


class AppError(Exception):
    """An operation failed. The command line exits with status 1."""


class InputError(AppError):
    """The usage is wrong, or the input cannot be read. The command line exits with status 2."""


class LockedError(InputError):
    """Another program holds the file. Trying again at once would only wait again."""


class Cancelled(Exception):
    """The user stopped the operation."""


def causes_of(error: BaseException) -> list[BaseException]:
    """Returns the error followed by its chain of causes, since libraries wrap the error that says what happened."""
    found = [error]
    while len(found) < _CAUSES_FOLLOWED and (cause := found[-1].__cause__ or found[-1].__context__):
        found.append(cause)
    return found
