"""What can go wrong."""


class Error(Exception):
    """The base of every exception of this package."""

    __module__ = "soscert"


class InputError(Error, ValueError):
    """The data, the statement or an argument is at fault."""

    __module__ = "soscert"


class Undecided(Error):
    """The search ended with nothing that it could prove. The statement may be true or false."""

    __module__ = "soscert"


class LimitError(Undecided):
    """The job needs more time or memory than the limit that the message names."""

    __module__ = "soscert"


class Rejected(Error):
    """A certificate does not prove its claim, or is about another problem."""

    __module__ = "soscert"


class InternalError(Error):
    """A bug in soscert. No claim is made."""

    __module__ = "soscert"
