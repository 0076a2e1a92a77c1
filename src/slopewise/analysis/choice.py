"""Which methods suit some data and options, and which of those options each one gets."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from slopewise.arrays import Column
from slopewise.data.container import Data
from slopewise.data.observing import as_data
from slopewise.data.stated_errors import ERROR_OF
from slopewise.estimators.registry import ESTIMATORS, check_features, estimator_named, lacks
from slopewise.inference.confidence import BOOTSTRAP, check_level
from slopewise.results.fit import Fit
from slopewise.text import listed

_STATED = ("sx", "sy", "correlation", "control_errors")
_ROLES = ("controls", "weights", "clusters", "by", "intercept", *_STATED)


@dataclass(frozen=True)
class IntervalChoice:
    """The user's wishes for the intervals. None leaves a method's default."""

    level: float = 0.95
    rule: str | None = None
    resamples: int | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        check_level(self.level)
        if self.resamples and self.rule not in (None, BOOTSTRAP):
            raise ValueError(f"choose the bootstrap or the {self.rule!r} interval, not both")

    @property
    def resampling(self) -> dict[str, Any]:
        """The bootstrap's options, as far as they are given."""
        given = {"resamples": self.resamples, "seed": self.seed}
        return {name: value for name, value in given.items() if value is not None}

    def options_for(self, fit: Fit) -> dict[str, Any]:
        """The options of `fit.conf_int` but the level. Resamples ask for the bootstrap."""
        rule = self.rule or (BOOTSTRAP if self.resamples else None)
        return {"method": rule if rule in fit.interval_rules else None, **self.resampling}


def one_sample(x: Column, y: Column, options: dict[str, Any], grouped: bool = False) -> Data:
    """The data, which take their roles out of `options`. A batch is refused."""
    if not grouped and options.get("by") is not None:
        raise TypeError("this pools all rows; compare_groups and compare_bounds take by=")
    data = as_data(x, y, **{name: options.pop(name) for name in _ROLES if name in options})
    data.refuse_batch()
    return data


def stated_errors(data: Data) -> set[str]:
    """The kinds of error that the data come with, whether given or found from replicates."""
    of_controls = {"control_errors" for role in data.columns if role.startswith(ERROR_OF)}
    return data.columns.keys() & _STATED | of_controls


def has_replicates(data: Data, axes: str = "xy") -> list[bool]:
    """For each axis, whether its values are means of replicates."""
    return [f"{axis}_count" in data.columns for axis in axes]


def options_of(method: str) -> Collection[str]:
    """The names of the options and stated errors that a method takes."""
    return inspect.signature(estimator_named(method)).parameters.keys()


def fit_with(method: str, data: Data, options: Mapping[str, Any]) -> Fit:
    """One method's fit, given those of the options that it takes."""
    taken = options_of(method)
    return estimator_named(method)(data, **{k: v for k, v in options.items() if k in taken})


def choose_methods(
    asked: str | Sequence[str] | None,
    data: Data,
    options: Collection[str],
    spelt: Callable[[str], str] = "{}=".format,
) -> list[str]:
    """The methods to fit. Each has what it needs, and no option goes unused.

    `asked` names them, or is "all", or is empty for the main ones. `spelt` words an option.
    """
    asked = list(dict.fromkeys([asked] if isinstance(asked, str) else asked or ()))
    errors = stated_errors(data)
    known = {*options, *errors} | ({"ratio"} if all(has_replicates(data)) else set())
    able = [name for name in ESTIMATORS if not lacks(name, data.features)]
    ready = [name for name in able if known.issuperset(ESTIMATORS[name].needs)]
    if "all" in asked:
        methods = ready
    elif asked:
        methods = asked
    else:
        entries = {name: ESTIMATORS[name] for name in ready}
        leading = [name for name, entry in entries.items() if known & set(entry.leads_with)]
        main = [name for name, e in entries.items() if e.main and not known & set(e.needless_with)]
        methods = list(dict.fromkeys(leading + main)) or ready
    if not methods:
        check_features(next(iter(ESTIMATORS)), data.features)

    # Replicates bring errors and a CV along, whether or not a method has a use for them.
    wanted = set(options) - {"cv"} if any(has_replicates(data)) else {*options, *errors}
    for option in sorted(wanted):
        if not any(option in options_of(name) for name in methods):
            users = [name for name in ESTIMATORS if option in options_of(name)]
            if not users:
                raise TypeError(f"no method has the option {option!r}")
            if asked:
                use = "uses" if len(users) == 1 else "use"
                raise ValueError(f"only {listed(users)} {use} {spelt(option)}; add one")
            methods.append(next((name for name in users if name in able), users[0]))
    for name in methods:
        estimator_named(name)
        check_features(name, data.features)
        needs = ESTIMATORS[name].needs
        # A method that takes both errors says for itself whether they imply what it needs.
        if not known.issuperset(needs) and not {"sx", "sy"} <= errors & set(options_of(name)):
            raise ValueError(f"{name} needs {' and '.join(map(spelt, needs))}")
    return methods
