"""Provides a typed event bus, whose handlers run on the publisher's thread."""

import logging
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct

from codeagent_eval.core.model.events import Event

E = TypeVar("E", bound=Event)
Unsubscribe = Callable[[], object]
log = logging.getLogger(__name__)


class _Subscription(Struct, eq=False):
    kind: type[Event]
    handler: Callable[[Any], object]
    once: bool


class EventBus:
    """Carries progress and notices from the lower layers to the window, the command line and the log.

    Any thread may publish or subscribe. Subscribing returns a function that unsubscribes.
    """

    def __init__(self) -> None:
        self._subscriptions: list[_Subscription] = []
        self._lock = threading.Lock()

    def subscribe(self, kind: type[E], handler: Callable[[E], object]) -> Unsubscribe:
        """Calls `handler` for each event of this class or a subclass."""
        return self._add(_Subscription(kind, handler, once=False))

    def subscribe_all(self, handler: Callable[[Event], object]) -> Unsubscribe:
        return self.subscribe(Event, handler)

    def once(self, kind: type[E], handler: Callable[[E], object]) -> Unsubscribe:
        return self._add(_Subscription(kind, handler, once=True))

    def publish(self, event: Event) -> None:
        """Delivers the event in order of subscription. A handler that raises is logged, and affects no other."""
        with self._lock:
            matching = [subscription for subscription in self._subscriptions if isinstance(event, subscription.kind)]
        for subscription in matching:
            if subscription.once and not self._remove(subscription):
                continue  # Another thread delivered first.
            try:
                subscription.handler(event)
            except Exception:
                log.exception("A subscriber failed on %s", type(event))

    def _add(self, subscription: _Subscription) -> Unsubscribe:
        with self._lock:
            self._subscriptions.append(subscription)
        return lambda: self._remove(subscription)

    def _remove(self, subscription: _Subscription) -> bool:
        with self._lock:
            if present := subscription in self._subscriptions:
                self._subscriptions.remove(subscription)
        return present
