"""What every section of platform.yml has in common."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

ITS_DEFAULTS: Any = Field(default=None, validate_default=True)
"""The default of a section that counts as a bare heading when it is left out."""


class Section(BaseModel):
    # One validator for the whole file is built sooner than one for each section.
    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _bare_heading_is_empty(cls, value: Any) -> Any:
        return {} if value is None else value
