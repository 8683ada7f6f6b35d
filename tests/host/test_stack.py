import gc
import threading

from motorpool.host.guard.stack import frame_of, outwards


def test_no_garbage_is_collected_while_another_threads_frames_are_made():
    def descend(depth):
        if depth:
            return descend(depth - 1)
        is_deep.set()
        return is_over.wait()

    def note(phase, info):
        collections.append(phase)

    is_deep, is_over, collections = threading.Event(), threading.Event(), []
    thread = threading.Thread(target=descend, args=(300,))
    thread.start()
    is_deep.wait()
    thresholds = gc.get_threshold()
    gc.collect(0)
    gc.set_threshold(50)
    gc.callbacks.append(note)
    try:
        depth = sum(1 for _ in outwards(frame_of(thread.ident)))
    finally:
        gc.callbacks.remove(note)
        gc.set_threshold(*thresholds)
        is_over.set()
        thread.join()
    # One may start as the collector comes back on.
    assert depth > 300 and collections.count("start") <= 1 and gc.isenabled()
