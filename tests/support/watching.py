"""A console for tests of a run that a person watches."""


class Watcher:
    """Reads the screen, and types nothing."""

    is_person = has_input = True
    merges_output = False

    def __init__(self):
        self.screen = ""

    def show(self, stream, text):
        self.screen += text

    def poll_input(self):
        return None
