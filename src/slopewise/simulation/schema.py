"""What a study file may hold."""

import itertools
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    Tag,
    ValidationError,
    model_validator,
)

from slopewise.simulation.axes import by_label
from slopewise.simulation.study_file import StudyError
from slopewise.text import unknown

MOST_REPLICATIONS = 1_000_000_000
MOST_POINTS = 10_000_000

_FORMS = ("[number]", "[mapping]")


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _short_for(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


Whole = Annotated[int, BeforeValidator(_whole)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Spread = Annotated[Number, Field(ge=0)]
Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else str(value))]
Names = Annotated[list[str], BeforeValidator(_listed)]


class Section(BaseModel):
    """A mapping with fixed keys."""

    model_config = ConfigDict(strict=True, extra="allow", ser_json_inf_nan="constants")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and not issubclass(cls, OpenSection):
            for key in given:
                if key not in cls.model_fields:
                    raise StudyError(unknown("key", key, cls.model_fields), (key,))
        return given


class OpenSection(Section):
    """A mapping whose further keys are passed on to a function."""

    __pydantic_extra__: dict[str, JsonValue] = Field(init=False)


class Distribution(OpenSection):
    dist: str = "norm"
    loc: Number | None = None
    mean: Number | None = None
    scale: Spread | None = None
    sd: Spread | None = None
    variance: Spread | None = None

    @model_validator(mode="after")
    def _no_rivals(self) -> Self:
        for rivals in (("loc", "mean"), ("scale", "sd", "variance")):
            given = [name for name in rivals if getattr(self, name) is not None]
            if len(given) > 1:
                raise StudyError(f"give only one of {' and '.join(given)}")
        return self


class Outliers(Section):
    share: Annotated[Number, Field(ge=0, le=1)]
    multiply: Number = 1.0
    add: Number = 0.0

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not self.model_fields_set & {"multiply", "add"}:
            raise StudyError("say what happens to the points, with `multiply` or `add`")
        return self


class Brackets(Section):
    width: Spread | None = None
    kind: Literal["grid", "centred", "random"] = "grid"
    origin: Number = 0.0
    breaks: Annotated[list[Number], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.width is None) == (self.breaks is None):
            raise StudyError("give either `width` or `breaks`")
        if self.breaks and self.model_fields_set & {"kind", "origin"}:
            raise StudyError("`kind` and `origin` go with `width`, not with `breaks`")
        if any(a >= b for a, b in itertools.pairwise(self.breaks or ())):
            raise StudyError("must increase", ("breaks",))
        return self


class Contamination(Section):
    x: Outliers | None = None
    y: Outliers | None = None


class Coarsening(Section):
    x: Brackets | None = None
    y: Brackets | None = None


class Generator(OpenSection):
    function: str
    batched: bool = False


class ConfInt(Section):
    wanted: bool = True
    method: str | None = None
    resamples: Annotated[Whole, Field(ge=19, le=1_000_000)] | None = None


def _switch(value: Any) -> Any:
    if isinstance(value, bool):
        return {"wanted": value}
    if not isinstance(value, dict):
        raise StudyError(f"must be true, false or {{method: ..., resamples: ...}}, not {value!r}")
    return value


Intervals = Annotated[ConfInt, BeforeValidator(_switch)]


class Estimator(OpenSection):
    method: str | None = None
    bounds: str | None = None
    conf_int: Intervals | None = None
    keep: Names = []
    batched: bool = False


def _labelled(value: Any) -> Any:
    try:
        return by_label(value)
    except StudyError as error:
        raise StudyError(error.problem) from None


Drawn = Annotated[Distribution, _short_for("dist")]


Count = Annotated[Whole, Field(ge=1, le=MOST_REPLICATIONS)]


class Precision(Section):
    """Replications as a wanted Monte Carlo error."""

    mcse: Annotated[Number, Field(gt=0)]
    at_most: Count
    at_least: Annotated[Count, Field(ge=20)] = 200
    measure: str = "bias"
    target: str = "slope"


class Target(Section):
    truth: JsonValue = None
    at: Number | None = None


def _either(number: Any, mapping: Any) -> Any:
    """A union whose mistakes are reported for the one form that was meant."""
    choice = Discriminator(lambda value: _FORMS[isinstance(value, dict)])
    return Annotated[Annotated[number, Tag(_FORMS[0])] | Annotated[mapping, Tag(_FORMS[1])], choice]


def _as_truth(value: Any) -> Any:
    return value if isinstance(value, dict) else {"truth": value}


class CellSettings(Section):
    """The settings that a grid may vary."""

    replications: _either(Count, Precision)  # type: ignore[valid-type]
    n: Annotated[Whole, Field(ge=2, le=MOST_POINTS)]
    estimators: Annotated[
        dict[str, Annotated[Estimator, _short_for("method")] | None],
        Field(min_length=1),
        BeforeValidator(_labelled),
    ]
    intercept: Number = 0.0
    slope: Number = 1.0
    x: Drawn | None = None
    x_error: Drawn | None = None
    y_error: Drawn | None = None
    generator: Annotated[Generator, _short_for("function")] | None = None
    contamination: Contamination | None = None
    coarsening: Coarsening | None = None
    conf_int: Intervals = ConfInt()
    level: Annotated[Number, Field(gt=0, lt=1)] = 0.95
    efficiency_against: Annotated[Names, Field(min_length=1)] | None = None
    chunk: Annotated[Whole, Field(ge=1)] | None = None
    targets: dict[str, Annotated[Target, BeforeValidator(_as_truth)] | None] | None = None
    null: _either(Number, dict[str, Number]) = 0.0  # type: ignore[valid-type]


class Header(Section):
    """The settings of the study as a whole."""

    format: Whole
    title: Text = ""
    description: Text = ""
    seed: Annotated[Whole, Field(ge=0)] = 0
    notebook: str = "study"
    depends_on: Names = []
    published: str | None = None
    labels: dict[Text, Text] = {}
    measures: Any = None
    plot: Names = []


Model = TypeVar("Model", bound=Section)

_PROBLEMS = {
    "missing": "is missing",
    "greater_than_equal": "must be at least {ge:,.10g}, not {input!r}",
    "less_than_equal": "must be at most {le:,.10g}, not {input!r}",
    "greater_than": "must be above {gt:g}, not {input!r}",
    "less_than": "must be below {lt:g}, not {input!r}",
    "int_type": "must be a whole number without quotes or commas, not {input!r}",
    "float_type": "must be a number without quotes, such as 0.5, not {input!r}",
    "finite_number": "must be finite, not {input!r}",
    "string_type": "must be text, not {input!r}; put it in quotes",
    "model_type": "must be `key: value` settings, not {input!r}",
    "dict_type": "must be a list or `key: value` settings, not {input!r}",
    "bool_type": "must be true or false, not {input!r}",
    "too_short": "must not be empty",
    "literal_error": "must be {expected}, not {input!r}",
}


def checked(model: type[Model], given: Any) -> Model:
    """`given` as a `model`, or a `StudyError` about its first mistake."""
    try:
        return model.model_validate(given)
    except ValidationError as errors:
        error = errors.errors()[0]
    place = tuple(key for key in error["loc"] if key not in ("[key]", *_FORMS))
    context = error.get("ctx", {})
    if isinstance(cause := context.get("error"), StudyError):
        raise StudyError(cause.problem, place + cause.place)
    template = _PROBLEMS.get(error["type"], "{message}, not {input!r}")
    problem = template.format(input=error["input"], message=error["msg"].lower(), **context)
    if isinstance(error["input"], list) and error["type"] in ("int_type", "float_type"):
        problem += "; a list of values belongs under `grid`"
    raise StudyError(problem, place)
