"""Makes a class, serves it with a real `sandtutor serve --class`, and talks to it as each of its people."""

import contextlib
import socket

from sandtutor.class_folder import ClassFolder
from sandtutor.class_folder.address import ClassAddress
from tests.support.servers import RunningServer, started

LEARNERS = (("s1", "Ada"), ("s2", "Alan"), ("s3", "Eve"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def make_class(path, url, learners=LEARNERS):
    """Make a class, and return each person's link by their name. The teacher's name is `Teacher`."""
    path.mkdir(parents=True)
    folder, invitations = ClassFolder.create(path, ClassAddress.parse(url), learners)
    folder.close()
    return {one.person.name: one.link for one in invitations}


class RunningClass(contextlib.ExitStack):
    """A class that is being served. `running["Ada"]` is a client with Ada's link."""

    def __init__(self, path, links, process, log):
        super().__init__()
        self.path, self.links, self.process, self._log = path, links, process, log
        self.folder = self.enter_context(contextlib.closing(ClassFolder(path)))
        self._clients = {}

    def __getitem__(self, name):
        return self.client(self.links[name])

    def client(self, link):
        if link not in self._clients:
            self._clients[link] = RunningServer(self.process, self._log, link)
            self.callback(self._clients[link].http.close)
        return self._clients[link]

    def person(self, name):
        return next(one for one in [self.folder.teacher(), *self.folder.learners()] if one.name == name)


@contextlib.contextmanager
def serving_class(top, *flags, learners=LEARNERS, **options):
    """Make a class in `top/class`, serve it over HTTP on a free port of this machine, and yield it."""
    port = free_port()
    links = make_class(top / "class", f"http://127.0.0.1:{port}", learners)
    with (
        started(top / "home", "--class", top / "class", *flags, port=port, **options) as (process, log),
        RunningClass(top / "class", links, process, log) as running,
    ):
        yield running
