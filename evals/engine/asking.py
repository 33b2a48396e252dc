"""Asking a model without a database: replies are kept in the cache instead."""

import random
import threading
from dataclasses import dataclass, field

from core.errors import CouldNotFinish, TryAgainLater, TurnedDown
from core.llm.calls import hash_of
from core.llm.config import require_endpoint
from core.llm.messages import NEVER_READ, Endpoint, Reply, Request
from core.llm.prices import cost_of
from core.llm.providers import send
from core.models import ModelCall
from evals.engine.cache import Cache

SHELF = "replies"
TRIES = 5
LONGEST_WAIT_SECONDS = 120


@dataclass
class CachedModels:
    cache: Cache
    stop: threading.Event
    _in_flight: dict[str, threading.Lock] = field(default_factory=dict)

    def ask(self, request: Request) -> tuple[ModelCall, bool]:
        """An unreadable reply is kept too, so that a rerun cannot roll again."""
        endpoint = require_endpoint(request.model)
        key = hash_of(request, endpoint)
        with self._in_flight.setdefault(key, threading.Lock()):  # two cases may ask the same
            if kept := self.cache.get(SHELF, key):
                return ModelCall(**kept), False
            try:
                reply = self._patiently(request, endpoint)
            except TurnedDown:
                reply = self._patiently(request.without_prompt(), endpoint).as_turned_down()
            kept = {"reply": reply.text, "problem": reply.problem}
            if reply.problem not in NEVER_READ:
                self.cache.put(SHELF, key, kept)
        cost = cost_of(request.model, reply.input_tokens, reply.output_tokens)
        return ModelCall(**kept, cost=cost), True

    def _patiently(self, request: Request, endpoint: Endpoint) -> Reply:
        for tried in range(TRIES - 1):
            try:
                return send(request, endpoint)
            except TryAgainLater as error:
                wait = 2**tried * random.uniform(0.5, 1) if error.after is None else error.after
                if wait > LONGEST_WAIT_SECONDS or self.stop.wait(wait):
                    raise CouldNotFinish(str(error)) from None
        return send(request, endpoint)
