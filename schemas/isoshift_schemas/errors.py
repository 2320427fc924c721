"""The one kind of error that users are expected to meet."""


class IsoshiftError(Exception):
    """A problem that the user can mend. The message is one line: file, place, remedy."""
