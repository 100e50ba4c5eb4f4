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
)
