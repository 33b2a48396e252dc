"""Send one request to a provider. Retrying and storing are the job of `core.llm.client`."""

import os
import threading
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from core.errors import CouldNotFinish, TryAgainLater
from core.llm.headers import without_stray_headers
from core.llm.messages import (
    EMPTY,
    PROVIDERS,
    TRUNCATED,
    USUAL_MAX_TOKENS,
    Endpoint,
    Reply,
    Request,
)
from core.llm.rejections import Rejection
from core.llm.truncation import fills_a_context, was_truncated
from core.security.certificates import refuse_if_untrusted
from core.security.outbound import ReplyTooLong
from core.text import storable

TIMEOUT_SECONDS = 180.0
_PADDING = "\nThis line only tests the length of the context." * 4
_SHORTEST_REPLY = 16  # tokens

# An SDK's modules import one another, which can deadlock when two threads start at once.
_loading = threading.Lock()


def send(request: Request, endpoint: Endpoint, timeout: float | None = None) -> Reply:
    """Get a reply, and discard it if the server read only part of the prompt.

    Raises TryAgainLater where waiting may help, and CouldNotFinish where a person must act.
    """
    reply = _send_once(request, endpoint, timeout)
    is_truncated = was_truncated(request.system, request.user, reply.input_tokens)
    if not is_truncated and _may_be_truncated(request, reply, endpoint):
        # If a longer prompt counts no more tokens, the server is cutting them to fit.
        longer = replace(
            request, user=request.user + _PADDING, max_tokens=_SHORTEST_REPLY, extra_room=0
        )
        probe = _send_once(longer, endpoint, timeout)
        is_truncated = 0 < probe.input_tokens <= reply.input_tokens
        reply = reply.with_tokens_of(probe)
    return replace(reply, text="", problem=TRUNCATED) if is_truncated else reply


def _may_be_truncated(request: Request, reply: Reply, endpoint: Endpoint) -> bool:
    """Say whether a compatible server may have cut a prompt by too little for it to show."""
    most_tokens = len(f"{request.system}{request.user}".encode(errors="replace"))
    could_be_longer = most_tokens > reply.input_tokens
    return bool(endpoint.base_url) and could_be_longer and fills_a_context(reply.input_tokens)


def _send_once(request: Request, endpoint: Endpoint, timeout: float | None) -> Reply:
    """Send a request through its provider's SDK, and put any error in our own words."""
    from pydantic import ValidationError

    provider = request.model.provider
    who = recipient(provider, endpoint)
    key = _usable_key(endpoint, provider)
    with _loading:
        api = import_module(f"core.llm.{provider}_api")
        # Given no key, an SDK would look for one in the environment and send that.
        client = _client(api, provider, key or "no-key", endpoint.base_url or api.ADDRESS)

    # The SDKs' own errors may quote the key, so none is chained to ours.
    try:
        strict = replace(request, schema=_strict_schema(request.schema))
        reply: Reply = client.ask(strict, timeout or request.timeout or _timeout(request))
    except api.Rejected as error:
        rejection = Rejection.read(error.response)
        problem = rejection.problem_with_prompt(has_pictures=bool(request.pictures))
        if problem:
            return Reply("", problem, 0, 0)
        raise rejection.as_error(who, request.model, key, endpoint.from_environment) from None
    except api.TimedOut:
        raise TryAgainLater(f"{who} did not answer in time.") from None
    except api.Unreachable as error:
        if isinstance(error.__cause__, ReplyTooLong):
            raise error.__cause__ from None
        refuse_if_untrusted(who, error)
        raise TryAgainLater(
            f"{who} could not be reached. Check the address and the network."
        ) from None
    except ValidationError:
        raise TryAgainLater(
            f"{who} answered with something other than a model's reply. "
            "If this goes on, check the address and any proxy on the way."
        ) from None
    problem = reply.problem or ("" if reply.text.strip() else EMPTY)
    return replace(reply, text=storable(reply.text), problem=problem)


def recipient(provider: str, endpoint: Endpoint | None) -> str:
    """Name who gets what is sent, as the start of a sentence."""
    if endpoint and endpoint.base_url:
        return _server_name(endpoint.base_url)
    return PROVIDERS[provider]


def _timeout(request: Request) -> float:
    """Return the seconds that the operator allows, or else more for a reply with more room."""
    given = os.environ.get("FIRSTFAULT_MODEL_TIMEOUT", "").strip()
    if given and not (given.isdecimal() and int(given)):
        raise CouldNotFinish(f'FIRSTFAULT_MODEL_TIMEOUT must be whole seconds, not "{given}".')
    return int(given) if given else TIMEOUT_SECONDS * max(1, request.room / USUAL_MAX_TOKENS)


@lru_cache(maxsize=8)
def _client(api: ModuleType, provider: str, api_key: str, base_url: str) -> Any:
    return api.Client(api_key, base_url, without_stray_headers(provider, api_key))


def _server_name(base_url: str) -> str:
    """Name a server by its host and port alone, since the rest of an address may hold a secret."""
    try:
        url = urlsplit(base_url)
        if url.scheme in ("http", "https") and url.hostname and base_url.isprintable():
            return f"The server at {url.hostname}" + (f":{url.port}" if url.port else "")
    except ValueError:
        pass
    raise CouldNotFinish(
        "The provider's base URL is not a web address. Write it like http://localhost:11434/v1."
    )


def _usable_key(endpoint: Endpoint, provider: str) -> str:
    key = endpoint.api_key.strip()
    if not key and not endpoint.base_url:
        raise CouldNotFinish(
            f"There is no key for {PROVIDERS[provider]}. An owner can add one in Settings, "
            f"or set {provider.upper()}_API_KEY."
        )
    if not (key.isascii() and key.isprintable()):
        raise CouldNotFinish(
            f"The key for {PROVIDERS[provider]} holds a character that no key has. "
            "Copy it again from the provider."
        )
    return key


def _strict_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Return the schema with every property required, and no other allowed.

    OpenAI's strict mode takes nothing less, and elsewhere an optional property may be written
    out of turn, such as a critique after its verdict.
    """
    strict = dict(schema)
    for named in ("properties", "$defs"):
        if named in schema:
            strict[named] = {name: _strict_schema(part) for name, part in schema[named].items()}
    if "anyOf" in schema:
        strict["anyOf"] = [_strict_schema(part) for part in schema["anyOf"]]
    if "items" in schema:
        strict["items"] = _strict_schema(schema["items"])
    if "properties" in schema:
        strict |= {"required": list(schema["properties"]), "additionalProperties": False}
    strict.pop("default", None)
    return strict
