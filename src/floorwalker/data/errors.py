"""The errors that a caller can mend. Their messages are written to be shown as they are."""


class InputError(ValueError):
    """A file, frame, request or setting cannot be used. Nothing was changed."""


class ShopError(RuntimeError):
    """The shop is in no state to do this: not built yet, busy, damaged or from a newer release."""


class NotFound(InputError):
    """What was named, such as a rule, does not exist."""


class WouldRemoveMost(InputError):
    """A catalog would replace most of the products, which is more often a mistake than not."""
