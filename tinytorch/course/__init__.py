"""What the lessons import: `demos` and `exercises`, each with one module per lesson.

A lesson begins with its own two:

    from tinytorch.course.demos import views as demo
    from tinytorch.course.exercises import views as check

In a notebook, importing this package also hides the engine's own frames from tracebacks.
"""

from tinytorch.course.kit.tracebacks import shorten_tracebacks as _shorten_tracebacks

_shorten_tracebacks()
