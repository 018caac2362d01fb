"""What can stand in the compiler's way."""


class Unsupported(Exception):
    """Something that only CPython can do. The message completes the sentence "This line ...", as in "uses `with`"."""


class TooComplex(Exception):
    """The program as a whole cannot be compiled."""


class CompilerError(Exception):
    """A fault in the compiler itself."""

    def __init__(self, what: str):
        super().__init__(
            f"evoduel's compiler has a fault: {what}. Please report it. "
            "Until it is mended, `--engine python` gives the same results, more slowly."
        )
