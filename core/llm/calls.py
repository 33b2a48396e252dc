"""Ask a model once: every reply is stored as it returns and read back from then on."""

import hashlib
import json
from dataclasses import asdict
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from core.errors import CouldNotFinish
from core.llm.config import require_endpoint
from core.llm.messages import ModelName, Request
from core.llm.prices import cost_of
from core.llm.providers import send
from core.models import ModelCall, Project, User
from core.projects import require_installation_owner

Shape = TypeVar("Shape", bound=BaseModel)


class UnreadableReply(CouldNotFinish):
    """The model answered, but not in a form that can be used."""


def ask(project: Project, request: Request) -> tuple[ModelCall, bool]:
    """The stored call, and whether it was made just now. Never call this inside a transaction.

    An unreadable reply is stored like any other, so a rerun cannot roll again for a better score.
    """
    endpoint = require_endpoint(request.model)
    whole = json.dumps([asdict(request), endpoint.base_url])
    request_hash = hashlib.sha256(whole.encode()).hexdigest()
    if stored := ModelCall.objects.filter(project=project, request_hash=request_hash).first():
        return stored, False
    reply = send(request, endpoint)
    call, _ = ModelCall.objects.get_or_create(
        project=project,
        request_hash=request_hash,
        defaults={
            "model": str(request.model),
            "system": request.system,
            "user": request.user,
            "reply": reply.text,
            "problem": reply.problem,
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "cost": cost_of(request.model, reply.input_tokens, reply.output_tokens),
        },
    )
    return call, True


def read_reply(text: str, problem: str, shape: type[Shape]) -> Shape:
    if problem:
        raise UnreadableReply(problem)
    try:
        return shape.model_validate(json.loads(text))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the reply"
        raise UnreadableReply(f"The reply has the wrong form ({where}: {first['msg']}).") from None
    except (ValueError, RecursionError):
        raise UnreadableReply("The reply is not the JSON that was asked for.") from None


class _Ready(BaseModel, extra="forbid"):
    ready: bool


def try_model(owner: User, model: ModelName) -> None:
    """One small call, never stored, that proves the key, the model and its schema support."""
    require_installation_owner(owner)
    request = Request(model, "Answer in JSON.", "Are you ready?", _Ready.model_json_schema())
    reply = send(request, require_endpoint(model))
    read_reply(reply.text, reply.problem, _Ready)
