"""What the API takes and gives, for its OpenAPI document. Each answer is held against its shape."""

from typing import Any

from pydantic import BaseModel, Field

Json = dict[str, Any]


class Problem(BaseModel):
    where: str
    reason: str


class Error(BaseModel):
    error: str = Field(description="What went wrong, and what to do")
    problems: list[Problem] = Field(description="Each faulty trace or parameter, up to 100")


class Received(BaseModel):
    ids: list[str] = Field(description="In the order sent. A missing id comes from the content")
    added: int
    revised: int = Field(description="A known id with new content")
    unchanged: int = Field(description="Sent before")
