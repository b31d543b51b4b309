"""The one exception that plosive raises for input it cannot use."""


class PlosiveError(ValueError):
    """Input that plosive cannot use. The message is one line: the file, the cause, the remedy."""


class UsageError(PlosiveError):
    """Arguments that cannot work together, whatever the files hold."""
