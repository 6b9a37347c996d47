"""The `results` setting, which is the same in a policy, on a command line and in the library."""

from typing import Literal

from tooltax.errors import TooltaxError

ResultsSetting = Literal["raw", "compact"] | int


def parse_setting(value: object) -> ResultsSetting:
    """Check a setting. A number may be given as text, as it is on a command line."""
    if value == "raw":
        return "raw"
    if value == "compact":
        return "compact"
    is_digits = isinstance(value, str) and value.isdecimal() and len(value) < 10
    number = int(str(value)) if is_digits else value
    if type(number) is int and number > 0:
        return number
    raise TooltaxError(
        f'results must be "raw", "compact" or a number of tokens, such as 5000, not {value!r}.'
    )
