"""What can go wrong through no fault of the server. Each message is a sentence for a person."""


class Problem(Exception):
    pass


class NotSignedIn(Problem):
    pass


class Forbidden(Problem):
    pass


class NotFound(Problem):
    pass


class Conflict(Problem):
    pass


class TooLarge(Problem):
    pass


class Invalid(Problem):
    pass


class TooManyAttempts(Problem):
    pass
