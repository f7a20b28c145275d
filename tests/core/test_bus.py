import threading

from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import EvaluationEvent, IndexProgress, Notice, TierStarted


def test_subscribers_get_their_kind_and_its_subkinds():
    bus, notices, evaluations, everything = EventBus(), [], [], []
    bus.subscribe(Notice, notices.append)
    bus.subscribe(EvaluationEvent, evaluations.append)
    bus.subscribe_all(everything.append)
    events = [Notice("a"), TierStarted("s", "panel"), IndexProgress(1, 2)]
    for event in events:
        bus.publish(event)
    assert (notices, evaluations, everything) == (events[:1], events[1:2], events)


def test_unsubscribing_twice_is_harmless():
    bus, seen = EventBus(), []
    stop = bus.subscribe(Notice, seen.append)
    stop()
    stop()
    bus.publish(Notice("a"))
    assert seen == []


def test_once_fires_once_even_from_many_threads_or_from_itself():
    bus, seen = EventBus(), []
    bus.once(Notice, lambda event: (seen.append(event), bus.publish(event)))
    threads = [threading.Thread(target=bus.publish, args=(Notice("a"),)) for _ in range(20)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == [Notice("a")]


def test_a_failing_subscriber_is_logged_and_harms_no_other(caplog):
    bus, seen = EventBus(), []
    bus.subscribe(Notice, lambda _: 1 / 0)
    bus.subscribe(Notice, seen.append)
    bus.publish(Notice("a"))
    assert seen == [Notice("a")]
    assert "ZeroDivisionError" in caplog.text
