"""Which model to use and how to reach it. The environment wins over the settings page."""

import json
import os
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.conf import settings

from core.errors import BadInput
from core.llm.messages import Endpoint, ModelName
from core.models import User
from core.projects import require_installation_owner
from core.security.outbound import allowed_address
from core.security.vault import read_secret, write_secret

PROVIDERS = {"anthropic": "Anthropic", "openai": "OpenAI or compatible"}
SECRET = "providers.json"


@dataclass(frozen=True)
class ProviderStatus:
    """What a page may know of a provider. The key itself is not among it."""

    name: str
    title: str
    has_key: bool
    base_url: str
    from_environment: bool


@dataclass(frozen=True)
class Price:
    """A model's price in US dollars for a million tokens."""

    input: Decimal
    output: Decimal


@dataclass(frozen=True)
class Limits:
    """The limits on calls to one provider, by all workers together."""

    at_once: int
    per_minute: int | None


def endpoint_of(provider: str) -> Endpoint | None:
    """Return the key and address that are set for a provider, or None if neither is."""
    environment = _environment(provider)
    source = environment or _saved().get(provider, {})
    key = source.get("api_key", "")
    base_url = source.get("base_url", "")
    if not key and not base_url:
        return None
    return Endpoint(api_key=key, base_url=base_url or None, from_environment=bool(environment))


def has_provider() -> bool:
    """Say whether any provider has a key or an address."""
    return any(map(endpoint_of, PROVIDERS))


def default_model() -> ModelName | None:
    """Return the model that is used where none is chosen, if one is set."""
    name = os.environ.get("FIRSTFAULT_MODEL") or _saved().get("default_model")
    return ModelName.parse(name) if name else None


def usable_default_model() -> ModelName | None:
    """Return the default model, unless there is no way to reach it."""
    model = default_model()
    if model and (endpoint_of(model.provider) or is_left_to_workers(model)):
        return model
    return None


def require_endpoint(model: ModelName) -> Endpoint:
    """Return how to reach a model, or raise BadInput if it has no key or no allowed address."""
    endpoint = endpoint_of(model.provider)
    if endpoint is None:
        raise BadInput(
            f"There is no key for {model}. Add one on the Settings page, "
            f"or set {model.provider.upper()}_API_KEY."
        )
    if not _environment(model.provider):  # what the operator set there is always allowed
        allowed_address(endpoint.base_url or f"https://api.{model.provider}.com")
    return endpoint


def is_left_to_workers(model: ModelName) -> bool:
    """Say whether only the workers could have this model's key.

    Workers on Redis have an environment of their own, which may hold a key that this process lacks.
    """
    return bool(settings.REDIS_URL) and endpoint_of(model.provider) is None


def require_endpoint_for_job(model: ModelName) -> None:
    """Refuse a job whose model has no key, unless the workers may have one.

    A worker that lacks the key too stops the job with the same advice.
    """
    if not is_left_to_workers(model):
        require_endpoint(model)


def provider_statuses(owner: User) -> list[ProviderStatus]:
    """Return what the settings page shows of each provider."""
    require_installation_owner(owner)
    statuses = []
    for name, title in PROVIDERS.items():
        endpoint = endpoint_of(name) or Endpoint(api_key="", base_url=None)
        status = ProviderStatus(
            name=name,
            title=title,
            has_key=bool(endpoint.api_key),
            base_url=endpoint.base_url or "",
            from_environment=bool(_environment(name)),
        )
        statuses.append(status)
    return statuses


def save_provider(owner: User, provider: str, *, api_key: str | None, base_url: str) -> None:
    """Save a provider's key and address.

    An `api_key` of None keeps the saved key, unless it would then go to another address.
    """
    require_installation_owner(owner)
    if base_url:
        allowed_address(base_url)
    saved = _saved()
    before = saved.get(provider, {})
    if api_key is None:
        api_key = before.get("api_key", "")
        if api_key and before["base_url"] != base_url:
            raise BadInput("A saved key is not sent to a new address. Paste it again or remove it.")
    write_secret(SECRET, json.dumps(saved | {provider: {"api_key": api_key, "base_url": base_url}}))


def save_default_model(owner: User, model: ModelName | None) -> None:
    """Save the default model. None clears it."""
    require_installation_owner(owner)
    write_secret(SECRET, json.dumps(_saved() | {"default_model": str(model or "")}))


def limits_of(provider: str) -> Limits:
    """Return a provider's limits: from the environment, the settings page or the defaults."""
    saved = _saved().get("limits", {}).get(provider, {})

    def limit(name: str) -> int | None:
        variable = f"FIRSTFAULT_{provider}_CALLS_{name}".upper()
        given = os.environ.get(variable, "").strip()
        if given and not (given.isdecimal() and int(given)):
            raise BadInput(f'{variable} must be a whole number above 0, not "{given}".')
        return int(given) if given else saved.get(name)

    return Limits(limit("at_once") or settings.CONCURRENCY, limit("per_minute"))


def save_limits(owner: User, provider: str, *, at_once: int | None, per_minute: int | None) -> None:
    """Save a provider's limits. None goes back to the default."""
    require_installation_owner(owner)
    saved = _saved()
    saved.setdefault("limits", {})[provider] = {"at_once": at_once, "per_minute": per_minute}
    write_secret(SECRET, json.dumps(saved))


def own_prices() -> dict[ModelName, Price]:
    """Return the prices that an owner has entered."""
    prices = _saved().get("prices", {})
    return {
        ModelName.parse(name): Price(Decimal(input_price), Decimal(output_price))
        for name, (input_price, output_price) in prices.items()
    }


def save_price(owner: User, model: ModelName, price: Price | None) -> None:
    """Save an owner's price for a model. None goes back to the list price."""
    require_installation_owner(owner)
    saved = _saved()
    prices = saved.setdefault("prices", {})
    prices.pop(str(model), None)
    if price:
        prices[str(model)] = [str(price.input), str(price.output)]
    write_secret(SECRET, json.dumps(saved))


def _environment(provider: str) -> dict[str, str]:
    """Return the key and address that the environment sets, or nothing if it sets neither.

    Both come from one place, so that a key never travels to an address that was set elsewhere.
    """
    values = {
        part: os.environ.get(f"{provider}_{part}".upper(), "") for part in ("api_key", "base_url")
    }
    return values if any(values.values()) else {}


def _saved() -> dict[str, Any]:
    """Return all that the settings page has saved."""
    saved: dict[str, Any] = json.loads(read_secret(SECRET) or "{}")
    return saved
