"""Following a program while it runs, on either engine, and reporting what it does as plain records.

`records.py` says what is reported. `watcher.py` makes the records. `ours.py` and `pytorch.py` hook it into an
engine, and are all that knows which one ran.
"""
