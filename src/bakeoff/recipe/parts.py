"""What every section of a recipe is made of."""

from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
)

# YAML reads a column called 2024 as a number, and the label yes as a boolean.
Name = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v)]
Label = bool | int | float | str
Share = Annotated[float, Field(gt=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Count = Annotated[int, Field(ge=1)]
Kind = Literal["number", "category", "boolean", "date", "text"]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def stated(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]
