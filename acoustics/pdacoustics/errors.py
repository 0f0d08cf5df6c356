"""The root of every error that the SDK raises."""

from __future__ import annotations


class Error(Exception):
    """A failure with a stable `code` for programs and a message that says what would work."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)  # both in args, so that it crosses process boundaries
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
