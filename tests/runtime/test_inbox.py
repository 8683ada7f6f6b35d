"""The queue on which the run loop waits between ticks."""

import threading

from motorpool.engine.inbox import Inbox


def test_a_wait_that_runs_out_as_it_begins_still_ends():
    inbox = Inbox()
    inbox.offer("nothing", lambda: None)

    def serve():
        for _ in range(2000):
            inbox.submit("nothing")
            inbox.drain()
            inbox.drain(wait=1e-6)

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    thread.join(30)
    assert not thread.is_alive()
