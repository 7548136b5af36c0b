"""The model's keys with their descriptions, which are read from its source."""

import ast
import inspect
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from types import NoneType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from dmsctl.model.kind import Kind
from dmsctl.model.sections.section import Section


@dataclass(frozen=True)
class Shape:
    """What an annotation says about a value."""

    type: Any
    kind: Kind | None
    optional: bool

    @classmethod
    def of(cls, annotation: Any) -> Shape:
        kinds: list[Kind] = []
        optional = False
        while (origin := get_origin(annotation)) in (Annotated, Union):
            annotation, *rest = get_args(annotation)
            kinds += (each for each in rest if isinstance(each, Kind))
            optional |= origin is Union and NoneType in rest
        return cls(annotation, next(iter(kinds), None), optional)

    @property
    def section(self) -> type[Section] | None:
        return self.type if inspect.isclass(self.type) and issubclass(self.type, Section) else None

    @property
    def is_list(self) -> bool:
        return get_origin(self.type) is list

    @property
    def names(self) -> Shape:
        """Of a mapping."""
        return Shape.of(get_args(self.type)[0])

    @property
    def entries(self) -> Shape:
        """Of a list or a mapping."""
        return Shape.of(get_args(self.type)[-1])


@dataclass(frozen=True)
class Key:
    name: str
    field: FieldInfo
    described_in: type
    meaning: str
    default_in_words: str

    @property
    def shape(self) -> Shape:
        return Shape.of(self.field.rebuild_annotation())

    @property
    def default(self) -> Any:
        """As it would be typed, or None if there is nothing to type."""
        if self.field.is_required() or self.field.default in (None, [], {}):
            return None
        return kind.spell(self.field.default) if (kind := self.shape.kind) else self.field.default


def keys_of(section: type[Section]) -> list[Key]:
    keys = []
    for name, field in section.model_fields.items():
        owners = (base for base in section.__mro__ if issubclass(base, Section) and name in _docstrings(base))
        if not (owner := next(owners, None)):
            raise LookupError(f"{section.__name__}.{name} needs a docstring.")
        meaning, _, default = _docstrings(owner)[name].partition(" Default: ")
        if not field.exclude:  # such a key is there only to be refused with good advice
            keys.append(Key(name, field, owner, meaning, default))
    return keys


@cache
def _docstrings(section: type) -> dict[str, str]:
    """Pydantic can read these too, but only at every start."""
    found = {}
    [definition] = ast.parse(inspect.getsource(section)).body
    assert isinstance(definition, ast.ClassDef)
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = " ".join(text.split())
    return found
