"""What goes wrong."""


class Error(Exception):
    """Any failure of Weft's, with the message that the command line would give."""


class UsageError(Error, ValueError):
    """A wrong command, option or statement, or a trace that has been closed."""


class InputError(Error):
    """An input cannot be used, or has nothing for the request."""


class OutputError(Error, OSError):
    """A file cannot be written."""


class TraceWarning(UserWarning):
    """Something was lost or repaired in a trace, or there is another reason to doubt a figure."""


for kind in Error, UsageError, InputError, OutputError, TraceWarning:
    kind.__module__ = "weft"
