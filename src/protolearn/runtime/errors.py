"""Errors whose message is meant for the user as it stands."""


class InputError(ValueError):
    """The data, a file or a setting cannot be used. The message names the cause and the way out."""


class DivergenceError(InputError):
    """A learning rule drove its prototypes away from the data."""


class TableWarning(UserWarning):
    """A remark on how a table was read, such as a column that was left out."""
