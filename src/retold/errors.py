"""The errors that retold raises on purpose. Each names its cause and, if it can, the next step."""


class RetoldError(Exception):
    """Base class of every error that retold raises on purpose."""


class SettingsError(RetoldError, ValueError):
    """An option or a settings file is wrong."""


class InputError(RetoldError):
    """An input is missing, unreadable or past a limit."""


class OutputError(RetoldError):
    """A result could not be written."""
