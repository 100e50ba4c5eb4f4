"""The tables of progress.sqlite. To change them, add a step: never edit one that has been released."""

MIGRATIONS = (
    (
        """CREATE TABLE drafts (
            course TEXT NOT NULL, exercise TEXT NOT NULL, revision INTEGER NOT NULL,
            files TEXT NOT NULL, edited_at REAL NOT NULL, PRIMARY KEY (course, exercise))""",
        """CREATE TABLE versions (
            id INTEGER PRIMARY KEY, course TEXT NOT NULL, exercise TEXT NOT NULL, saved_at REAL NOT NULL,
            status TEXT, passed INTEGER, total INTEGER, files TEXT NOT NULL)""",
        "CREATE INDEX versions_of_an_exercise ON versions (course, exercise, status)",
    ),
    (
        # For each file of a draft, the edit that last changed it.
        "ALTER TABLE drafts ADD COLUMN stamps TEXT NOT NULL DEFAULT '{}'",
        # A version with no reason was saved when nothing was ever dropped, and it never is.
        "ALTER TABLE versions ADD COLUMN reason TEXT",
        # The last edit that each browser tab has had saved.
        """CREATE TABLE tabs (
            course TEXT NOT NULL, exercise TEXT NOT NULL, tab TEXT NOT NULL, edited_at REAL NOT NULL,
            PRIMARY KEY (course, exercise, tab))""",
    ),
)
