"""What a command reports in one sentence, with no traceback."""


class CourseError(Exception):
    """A classroom command cannot do what was asked. The message says why."""
