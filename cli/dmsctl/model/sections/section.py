"""What every section of platform.yml has in common."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _bare_heading_is_empty(cls, value: Any) -> Any:
        return {} if value is None else value
