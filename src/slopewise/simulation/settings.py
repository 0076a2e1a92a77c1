"""Turn a cell's settings into the plain, complete values that its jobs run on."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from slopewise.estimators.bounded import check_bounded
from slopewise.estimators.registry import ESTIMATORS, estimator_named
from slopewise.simulation import schema
from slopewise.simulation.plan import COEFFICIENTS, is_reference
from slopewise.simulation.study_file import Place, StudyError
from slopewise.simulation.user_code import load_function
from slopewise.text import unknown

# Options that the engine fills in, for a user's function that has them.
_GIVEN_TO_GENERATOR = COEFFICIENTS
_GIVEN_TO_ESTIMATOR = ("rng", "level")
# Means and variances that save the import of scipy.stats, which takes as long as Snakemake's.
_STANDARD_MOMENTS = {"norm": (0.0, 1.0), "uniform": (0.5, 1 / 12), "expon": (1.0, 1.0)}
_STANDARD_MOMENTS["cauchy"] = math.nan, math.nan


def resolve_design(cell: schema.CellSettings, folder: Path) -> dict[str, Any]:
    """Everything that decides the data, and so their seed. Unused parts are left out."""
    design: dict[str, Any] = {"n": cell.n, "intercept": cell.intercept, "slope": cell.slope}
    for name in ("x", "x_error", "y_error"):
        given = getattr(cell, name)
        if cell.generator and given:
            raise StudyError(
                f"the generator makes the data; remove {name} or make it null", (name,)
            )
        by_default = name == "x" or (name == "y_error" and name not in cell.model_fields_set)
        if given or (by_default and not cell.generator):
            design[name] = _distribution(given or schema.Distribution(), (name,))
    if cell.generator:
        function, options = cell.generator.function, cell.generator.model_extra or {}
        _check_function(function, folder, options, _GIVEN_TO_GENERATOR, ("generator",))
        design["generator"] = {"function": function, "options": options}
        if cell.generator.batched:
            design["generator"]["batched"] = True
    for name in ("contamination", "coarsening"):
        if (section := getattr(cell, name)) and (parts := section.model_dump(exclude_none=True)):
            design[name] = parts
    return design


def resolve_estimators(cell: schema.CellSettings, folder: Path) -> dict[str, dict[str, Any]]:
    """Each estimator's kind, method, options, intervals and kept details, by label."""
    resolved = {}
    for label, given in cell.estimators.items():
        place, given = ("estimators", label), given or schema.Estimator()
        if given.method and given.bounds:
            raise StudyError("give only one of method and bounds", place)
        method, options = given.bounds or given.method or label, given.model_extra or {}
        interval = given.conf_int or cell.conf_int
        if is_reference(method):
            kind = "bounds" if given.bounds else "user"
            offered = ("level",) if given.batched else _GIVEN_TO_ESTIMATOR
            _check_function(method, folder, options, offered, place)
            if given.batched and "rng" in _signature(load_function(method, folder)).parameters:
                raise StudyError("a function that takes rng cannot be batched", (*place, "batched"))
        elif given.batched:
            raise StudyError("is for your own functions; ours always are", (*place, "batched"))
        elif given.bounds:
            kind = "bounds"
            _check_bounds(given, interval, place)
        elif method in ESTIMATORS:
            kind = "fit"
            _check_options(estimator_named(method), method, options, (), place)
        else:
            raise StudyError(unknown("estimator", method, ESTIMATORS), place)
        chosen = interval.model_dump(exclude={"wanted"}, exclude_none=True)
        resolved[label] = {
            "kind": kind,
            "method": method,
            "options": options,
            "conf_int": chosen if interval.wanted else None,
            "keep": list(dict.fromkeys(given.keep)),
            "batched": given.batched,
        }
    for label in cell.efficiency_against or ():
        if label not in resolved:
            raise StudyError(unknown("label", label, resolved), ("efficiency_against",))
    return resolved


def _check_bounds(given: schema.Estimator, interval: schema.ConfInt, place: Place) -> None:
    try:
        check_bounded(given.bounds or "")
    except ValueError as error:
        raise StudyError(str(error), (*place, "bounds")) from None
    if given.keep:
        raise StudyError("bounds take no such setting", (*place, "keep"))
    if interval.wanted and interval.method:
        raise StudyError("bounds have one kind of interval; set conf_int: true here", place)


def _check_function(
    reference: str, folder: Path, options: Mapping[str, Any], given: tuple[str, ...], place: Place
) -> None:
    try:
        function = load_function(reference, folder)
    except ValueError as error:
        raise StudyError(str(error), place) from None
    _check_options(function, reference, options, given, place)


_signature = functools.lru_cache(inspect.signature)


def _check_options(
    function: Callable[..., Any],
    name: str,
    options: Mapping[str, Any],
    given: tuple[str, ...],
    place: Place,
) -> None:
    """Check `options` against the parameters that follow a function's first two."""
    signature = _signature(function)
    try:
        taken = signature.bind_partial(None, None).arguments
    except TypeError:
        first = "rng, n" if place == ("generator",) else "x, y"
        raise StudyError(f"{name} must take ({first}) as its first arguments", place) from None
    rest = [each for each in signature.parameters.values() if each.name not in taken]
    named = {p.name: p for p in rest if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    if not any(each.kind == each.VAR_KEYWORD for each in rest):
        own = [] if place == ("generator",) else list(schema.Estimator.model_fields)
        for option in options:
            if option not in named:
                raise StudyError(unknown("option", option, [*named, *own]), (*place, option))
    for option, parameter in named.items():
        if parameter.default is parameter.empty and option not in (*options, *given):
            raise StudyError(f"{name} needs the option {option!r}, as in {{{option}: ...}}", place)


def _distribution(given: schema.Distribution, place: Place) -> dict[str, Any]:
    """The family, its shapes, and the loc and scale that give the mean and spread asked for."""
    name, shapes = given.dist, {}
    for key, value in sorted((given.model_extra or {}).items()):
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise StudyError(f"must be a number, not {value!r}", (*place, key))
        shapes[key] = int(value) if float(value).is_integer() and abs(value) < 2**53 else value
    if (name, shapes) == ("t", {"df": math.inf}):  # NumPy and SciPy would draw NaN
        name, shapes = "norm", {}
    try:
        mean, variance = _standard_moments(name, tuple(shapes.items()))
    except StudyError as error:
        raise StudyError(error.problem, place + error.place) from None
    sd = given.sd if given.variance is None else math.sqrt(given.variance)
    if sd is not None and not 0 < variance < math.inf:
        raise StudyError(f"this {name} has no finite, positive variance; use scale", place)
    if given.mean is not None and not math.isfinite(mean):
        raise StudyError(f"this {name} has no finite mean; use loc", place)
    scale = given.scale if sd is None else sd / math.sqrt(variance)
    scale = 1.0 if scale is None else scale
    loc = (given.loc or 0.0) if given.mean is None else given.mean - scale * mean
    if sd is None and math.isfinite(variance):
        sd = scale * math.sqrt(variance)
    # The seed derives from these, so it must not hang on the last digits of SciPy's moments.
    numbers = {"loc": loc, "scale": scale, "sd": sd}
    rounded = {key: value and float(f"{value:.12g}") for key, value in numbers.items()}
    return {"dist": name, "shapes": shapes, **rounded}


@functools.cache
def _standard_moments(name: str, shapes: tuple[tuple[str, float], ...]) -> tuple[float, float]:
    if name in _STANDARD_MOMENTS and not shapes:
        return _STANDARD_MOMENTS[name]
    match name, shapes:
        case "t", [("df", df)] if df > 2:
            return 0.0, df / (df - 2)
    import numpy as np
    from scipy import stats

    kinds = stats.rv_continuous | stats.rv_discrete
    families = {key: each for key, each in vars(stats).items() if isinstance(each, kinds)}
    if name not in families:
        spelt_out = {"normal": "norm", "gaussian": "norm", "exponential": "expon", "student": "t"}
        known = [spelt_out[name.lower()]] if name.lower() in spelt_out else families
        raise StudyError(unknown("scipy.stats distribution", name, known), ("dist",))
    needed, given = (families[name].shapes or "").replace(",", " ").split(), dict(shapes)
    for key in given:
        if key not in needed:
            known = [*needed, *schema.Distribution.model_fields]
            raise StudyError(unknown("key", key, known), (key,))
    if absent := [key for key in needed if key not in given]:
        raise StudyError(
            f"{name} needs {' and '.join(absent)}, as in {{dist: {name}, {absent[0]}: ...}}"
        )
    with np.errstate(all="ignore"):
        if np.isnan(families[name].support(**given)[0]):
            values = ", ".join(f"{key}: {value}" for key, value in shapes)
            raise StudyError(f"{name} does not allow {values}; see scipy.stats.{name}")
        mean, variance = families[name].stats(**given, moments="mv")
    return float(mean), float(variance)
