"""What is sent to a model and what comes back, the same for every provider."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from core.errors import BadInput
from core.pictures import Picture

if TYPE_CHECKING:
    from core.llm.reading import Answer

PROVIDERS = {"anthropic": "Anthropic", "openai": "OpenAI"}

USUAL_MAX_TOKENS = 4096
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

# These sentences are stored with the replies that they describe, and compared: never reword one.
CUT_OFF = "The model's reply was cut off at the length limit."
REFUSED = "The model refused to answer."
OFF_SCHEMA = "The provider could not hold the model to the required form of reply."
EMPTY = "The model's reply was empty."
TURNED_DOWN = "The provider turned this one prompt down as invalid."
TOO_LONG = "The prompt is too long for this model."
TRUNCATED = (
    "The server read only part of the prompt, so its reply was not used. Give the server a context "
    "that holds the whole prompt (for Ollama, set OLLAMA_CONTEXT_LENGTH), then run this again."
)
# No model read such a prompt whole, and a server that is set up otherwise may do so next time.
NEVER_READ = (TOO_LONG, TURNED_DOWN, TRUNCATED)


@dataclass(frozen=True, slots=True)
class ModelName:
    """A provider and one of its models, written `provider:model`."""

    provider: str
    model: str

    @classmethod
    def parse(cls, name: str) -> "ModelName":
        """Read a name. Only the first colon divides: `openai:llama3:8b` is `llama3:8b`."""
        provider, _, model = (part.strip() for part in name.partition(":"))
        if provider.lower() not in PROVIDERS or not model or not model.isprintable():
            raise BadInput(
                f'"{name}" does not name a model. Write anthropic:MODEL or openai:MODEL; '
                "the second also covers compatible servers such as Ollama."
            )
        return cls(provider.lower(), model)

    def __str__(self) -> str:
        return f"{self.provider}:{self.model}"


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Where a provider's requests go, and the key that goes with them."""

    api_key: str = field(repr=False)  # may be empty for a compatible server
    base_url: str | None = None  # None is the maker's own address
    from_environment: bool = False  # if so, the settings page has no box for the key


@dataclass(frozen=True, slots=True)
class Request:
    """One prompt for one model, with the shape and the settings of its reply."""

    model: ModelName
    system: str
    user: str
    schema: dict[str, Any]  # the model writes the properties in this order, and all of them
    max_tokens: int = USUAL_MAX_TOKENS
    timeout: float | None = None  # seconds for each try; None is the usual limit
    # Never sent. The same request on another occasion is asked again, not read back.
    occasion: str = ""
    effort: Effort | None = None  # None leaves it, like the temperature, to the provider
    temperature: float | None = None
    pictures: tuple[Picture, ...] = ()  # sent after the text of `user`
    # Never sent. A reply that cannot be read in this shape is asked for again.
    shape: "type[Answer] | None" = None
    # Both are set by `core.llm.attempts`.
    attempt: int = 0  # how many came before this one
    extra_room: int = 0  # tokens on top of `max_tokens`

    @property
    def room(self) -> int:
        """The most tokens that the reply may take, the model's thinking included."""
        return self.max_tokens + self.extra_room

    def without_prompt(self) -> "Request":
        """Return this request with a harmless prompt, to learn why it was turned down.

        If the provider answers this one, the fault lies with the prompt.
        """
        return replace(self, user="There is nothing to read.", pictures=(), extra_room=0)


@dataclass(frozen=True, slots=True)
class Reply:
    """What a provider sent back for one request, and the tokens that it counted."""

    text: str
    problem: str  # empty, or why this one reply cannot be used
    input_tokens: int  # those read from and written to the provider's cache included
    output_tokens: int
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def as_turned_down(self) -> "Reply":
        """Turn the reply to a request `without_prompt` into a refusal. Its tokens still count."""
        return replace(self, text="", problem=TURNED_DOWN)

    def with_tokens_of(self, other: "Reply") -> "Reply":
        """Return this reply, charged also for a call that was made to check it."""
        return replace(
            self,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cache_read_tokens=self.cache_read_tokens + other.cache_read_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
        )
