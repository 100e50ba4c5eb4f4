"""The queues between the page's WebSocket and the work that it asked for."""

import asyncio
import json
import threading

from sandtutor.server.connection import Connection
from sandtutor.server.messages import OutputEvent, WarningEvent


class FakeSocket:
    """A page that sends nothing, and keeps the events that it gets."""

    def __init__(self):
        self.events, self.messages = [], 0

    async def receive(self):
        await asyncio.Event().wait()

    async def send_text(self, text):
        self.events += json.loads(text)
        self.messages += 1

    async def close(self):
        pass


def test_an_event_from_the_programs_thread_does_not_overtake_its_earlier_output():
    """Output reaches the connection by way of the event loop, and the result straight from the thread."""

    async def serve(socket):
        connection, loop = Connection(socket), asyncio.get_running_loop()

        def program():
            loop.call_soon_threadsafe(connection.send, OutputEvent("stdout", "first"))
            connection.send(WarningEvent("second"))

        async def work():
            thread = threading.Thread(target=program)
            thread.start()
            thread.join()  # The loop is held up meanwhile, as on a busy machine.

        await connection.serve(work())

    asyncio.run(serve(socket := FakeSocket()))
    assert [event["type"] for event in socket.events] == ["output", "warning"]


def test_a_flood_of_prints_makes_few_messages():
    async def serve(socket):
        connection = Connection(socket)

        async def work():
            for _ in range(5000):
                connection.send(OutputEvent("stdout", "hi\n"))
                await asyncio.sleep(0)  # The writer gets a turn after each print.

        await connection.serve(work())

    asyncio.run(serve(socket := FakeSocket()))
    assert "".join(event["text"] for event in socket.events) == "hi\n" * 5000
    assert socket.messages < 1000
