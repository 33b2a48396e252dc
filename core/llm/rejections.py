"""What a provider's HTTP error means, and what a person can do about it."""

import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import MAXYEAR
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING, Any

from core.errors import CouldNotFinish, TryAgainLater, TurnedDown
from core.llm.messages import REFUSED, TOO_LONG, TURNED_DOWN, ModelName
from core.text import storable

if TYPE_CHECKING:
    import httpx2

_INVALID = (400, 422)
_SPENT = re.compile("insufficient_quota|credit_balance|spend_limit|billing_|budget_exceeded")
_SPENT_IN_WORDS = re.compile("credit balance|usage limits", re.IGNORECASE)
_FILTERED = re.compile("content_filter|content_policy|invalid_prompt")
_FILTERED_IN_WORDS = re.compile("ContentPolicyViolationError")  # LiteLLM's code is only the status
# Gemini answers a wrong key with 400, and does not always give a code.
_WRONG_KEY = re.compile("API_KEY_INVALID|pass a valid API key")
# Not every server has a code for this, so the message is searched too.
_OVERFLOW = re.compile(
    "context[ _](length|size|window|limit)|prompt is too long|string_above_max_length"
    "|ContextWindowExceeded|exceeds the maximum number of tokens allowed",
    re.IGNORECASE,
)
# Servers refuse pictures with any of these, such as 404 for "no endpoint takes image input".
_MAY_REFUSE_PICTURES = (*_INVALID, 404, 415, 500)
_NAMES_PICTURES = re.compile(r"\bimage|\bvision\b|multi-?modal", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Rejection:
    """A provider's HTTP error."""

    status: int
    codes: str
    message: str
    headers: Mapping[str, str]
    is_flagged: bool = False  # by OpenRouter's moderation, which answers 403
    retry_delay: str = ""  # Google's, such as "37s"

    @classmethod
    def read(cls, response: "httpx2.Response") -> "Rejection":
        """Read an error response, in any provider's form or in none."""
        error = _error_in(response)
        details = _details_of(error)
        metadata = error.get("metadata")
        codes = [error.get("type"), error.get("code")]
        codes += [details.get("error_code"), details.get("reason")]
        return cls(
            status=status_within_success(response) or response.status_code,
            codes=" ".join(str(code) for code in codes if code),
            message=str(error.get("message") or ""),
            headers=response.headers,
            is_flagged=isinstance(metadata, dict) and "flagged_input" in metadata,
            retry_delay=str(details.get("retryDelay", "")),
        )

    def problem_with_prompt(self, has_pictures: bool) -> str:
        """Say what is wrong with this one prompt. It is empty if others would fail too."""
        invalid = self.status in _INVALID
        if self.status == 413 or (invalid and _OVERFLOW.search(f"{self.codes} {self.message}")):
            return TOO_LONG
        is_filtered = _FILTERED.search(self.codes) or _FILTERED_IN_WORDS.search(self.message)
        if self.is_flagged or (invalid and is_filtered):
            return REFUSED
        may_be_pictures = has_pictures and self.status in _MAY_REFUSE_PICTURES
        return TURNED_DOWN if may_be_pictures and _NAMES_PICTURES.search(self.message) else ""

    def as_error(
        self, who: str, model: ModelName, key: str, from_environment: bool
    ) -> CouldNotFinish:
        """Return the error to raise, which says what to do and never quotes the key."""
        status = self.status
        if self._is_out_of_credit():
            return CouldNotFinish(
                f"{who} says that the account's credit or spending limit is used up. "
                "Add credit or raise the limit there, then run this again."
            )
        if self._is_temporary() and status == 429:
            return TryAgainLater(f"{who} is limiting the rate of calls.", self._seconds_to_wait())
        if self._is_temporary():
            return TryAgainLater(
                f"{who} is overloaded or down (HTTP {status}).", self._seconds_to_wait()
            )
        if status == 401 or _WRONG_KEY.search(f"{self.codes} {self.message}"):
            problem = "did not accept the key" if key else "needs a key"
            return CouldNotFinish(f"{who} {problem}. {_where_to_set_key(model, from_environment)}")
        if status < 400:
            return CouldNotFinish(
                f"{who} redirects to another address, and traces are not sent on. "
                "Set the final address as the base URL."
            )
        said = f" It said: {_without_key(self.message, key)}" if self.message else ""
        if status == 404 or "model_not_found" in self.codes:
            return CouldNotFinish(
                f'{who} does not know the model "{model.model}". '
                f"Check its name, and the base URL if one is set.{said}"
            )
        if status == 429 or status >= 500:
            return CouldNotFinish(
                f"{who} says that trying again will not help (HTTP {status}).{said}"
            )
        if status == 403:
            return CouldNotFinish(
                f'{who} does not let this key use "{model.model}". '
                f"Choose another model, or ask whoever manages the account.{said}"
            )
        error_class = TurnedDown if status in _INVALID else CouldNotFinish
        return error_class(
            f'{who} turned the request down (HTTP {status}). Check that "{model.model}" '
            f"supports structured output, or choose another model.{said}"
        )

    def _is_out_of_credit(self) -> bool:
        if self.status >= 500:  # a billing service that is down is no spent credit
            return False
        if self.status == 402 or _SPENT.search(self.codes):
            return True
        return self.status == 400 and bool(_SPENT_IN_WORDS.search(self.message))

    def _is_temporary(self) -> bool:
        """Say whether trying again may help: by the server's own word, or else by the status."""
        should_retry = self.headers.get("x-should-retry")
        if should_retry in ("true", "false"):
            return should_retry == "true"
        return self.status in (408, 409, 429) or self.status >= 500

    def _seconds_to_wait(self) -> float | None:
        """Return the wait that the server asks for, if it names one."""
        waits = (
            (self.headers.get("retry-after-ms", ""), 1000),
            (self.headers.get("retry-after", ""), 1),
            (self.retry_delay.removesuffix("s"), 1),
        )
        for wait, per_second in waits:
            try:
                seconds = float(wait) / per_second
            except ValueError:
                continue
            if math.isfinite(seconds):
                return max(seconds, 0)
        date = parsedate_tz(self.headers.get("retry-after", ""))
        if date is None or date[0] > MAXYEAR:
            return None
        return max(mktime_tz(date) - time.time(), 0)


def _where_to_set_key(model: ModelName, from_environment: bool) -> str:
    variable = f"{model.provider.upper()}_API_KEY"
    if from_environment:
        return (
            f"Whoever starts Firstfault must set the right one in the environment, as {variable}, "
            "and start it again."
        )
    return f"An owner can enter the right one in Settings, or set {variable}."


def status_within_success(response: "httpx2.Response") -> int | None:
    """Return the status of an error that came in the body of a 200, as OpenRouter's may."""
    if not response.is_success:
        return None
    code = _error_in(response).get("code")
    return code if isinstance(code, int) and 400 <= code < 600 else None


def _error_in(response: "httpx2.Response") -> dict[str, Any]:
    """Return the fields of a reply's error. Gemini wraps its error in a list."""
    try:
        body = response.json()
    except (ValueError, RecursionError):
        return {}
    if isinstance(body, list) and body:
        body = body[0]
    error = body.get("error", body) if isinstance(body, dict) else {}
    return error if isinstance(error, dict) else {"message": error}


def _details_of(error: dict[str, Any]) -> dict[str, Any]:
    """Return an error's details as one object. Anthropic gives one, and Google a list of them."""
    details = error.get("details")
    merged: dict[str, Any] = {}
    for detail in details if isinstance(details, list) else [details]:
        if isinstance(detail, dict):
            merged |= detail
    return merged


def _without_key(message: str, key: str) -> str:
    """Shorten a provider's message, and hide every word that holds a piece of the key.

    Providers echo a key whole, or its two ends around stars.
    """
    pieces = {key[at : at + 6] for at in range(len(key) - 5)}
    pieces.add("***")
    if key:
        pieces.add(key[-4:])
    shown = []
    for word in storable(message).split()[:60]:
        has_piece = any(piece in word for piece in pieces)
        shown.append("[key]" if has_piece else word)
    return " ".join(shown)[:400]
