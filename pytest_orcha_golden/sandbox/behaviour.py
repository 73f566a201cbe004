"""How the worker departs from a quick, correct answer."""

import os

import msgspec
from msgspec import Struct

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.suite.spec import SandboxSettings
from pytest_orcha_golden.suite.wording import did_you_mean

NO_MATCH, FAIL, HANG = "no-match", "fail", "hang"
_SWITCH = {
    "1": True,
    "true": True,
    "yes": True,
    "on": True,
    "0": False,
    "false": False,
    "no": False,
    "off": False,
}


class Behaviour(Struct, frozen=True, kw_only=True):
    latency: float = 0.0
    noise: bool = False
    faults: tuple[str, ...] = ()
    commit_sha: str | None = None


def behaviour_of(settings: SandboxSettings) -> Behaviour:
    """A variable that is set wins over the manifest."""
    latency, noise, faults = settings.latency, settings.noise, settings.faults
    if text := _variable("LATENCY"):
        try:
            latency = msgspec.convert({"kind": "sandbox", "latency": float(text)}, SandboxSettings).latency
        except (ValueError, msgspec.ValidationError):
            raise InputError(f"ORCHA_SANDBOX_LATENCY is {text!r}. Give seconds, such as 5 or 0.5.") from None
    if text := _variable("NOISE"):
        if text not in _SWITCH:
            raise InputError(f"ORCHA_SANDBOX_NOISE is {text!r}. Set it to 1 or 0.")
        noise = _SWITCH[text]
    if text := _variable("FAULTS"):
        faults = list(filter(None, map(str.strip, text.split(","))))
    if faults:
        from pytest_orcha_golden.sandbox.reference import DATA_FAULTS

        known = (*DATA_FAULTS, NO_MATCH, FAIL, HANG)
        for fault in faults:
            if fault not in known:
                raise InputError(f"The sandbox has no fault {fault!r}. {did_you_mean(fault, known)}")
    return Behaviour(latency=latency, noise=noise, faults=tuple(dict.fromkeys(faults)))


def _variable(name: str) -> str:
    return os.environ.get(f"ORCHA_SANDBOX_{name}", "").strip().lower()
