"""What is logged may be read by more people than may sign in."""

import logging
import re

_SECRETS = re.compile(r"(/(?:sign-in|join|password)/|://[^\s:/@]*:)(?:(?<=/)[\w-]{40,}|\S+(?=@))")


class WithoutSecrets(logging.Formatter):
    """Hides the token of a one-time link, and the password in an address."""

    def format(self, record: logging.LogRecord) -> str:
        return _SECRETS.sub(r"\1***", super().format(record))
