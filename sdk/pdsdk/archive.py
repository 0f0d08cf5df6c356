"""A whole journal as one JSON document, and back."""

from __future__ import annotations

import json
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pdsdk.digest import json_digest
from pdsdk.entries import Entry, Profile
from pdsdk.entry_checks import checked_entry
from pdsdk.errors import MALFORMED, InvalidInput
from pdsdk.private_files import new_private_file

FORMAT = "pdsdk-journal"
FORMAT_VERSION = 2
#: A century of daily recordings is under a fifth of this.
LARGEST_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Archive:
    id: str
    profile: Profile
    entries: list[Entry]

    def write(self, file: Path) -> None:
        """To a new file that only its owner can read."""
        about = {"id": self.id, "profile": asdict(self.profile)}
        entries = [entry.to_dict() for entry in self.entries]
        digest = json_digest(about | {"entries": entries})
        head = json.dumps(
            {"format": FORMAT, "format_version": FORMAT_VERSION, "sha256": digest} | about
        )
        # An entry a line: with `indent`, json falls back on an encoder that is half as fast.
        lines = ",\n".join(map(json.dumps, entries))
        try:
            with new_private_file(file) as stream:
                stream.write(f'{head[:-1]}, "entries": [\n{lines}\n]}}\n'.encode())
        except OSError as error:
            raise InvalidInput(
                "cannot_export",
                f"Cannot write {file} ({error.strerror}): choose a new file, where there is room.",
            ) from None

    @classmethod
    def read(cls, file: Path) -> Archive:
        try:
            if file.stat().st_size > LARGEST_BYTES:
                raise InvalidInput("export_too_large", f"{file} is over 256 MiB: no export is.")
            document = json.loads(file.read_bytes())
            if document["format"] != FORMAT:
                raise ValueError
            if document["format_version"] > FORMAT_VERSION:
                raise InvalidInput(
                    "export_too_new", f"{file} was written by a later release: upgrade pdsdk."
                )
            content = {key: document[key] for key in ("id", "profile", "entries")}
            if document["sha256"] != json_digest(content):
                raise InvalidInput(
                    "export_damaged", f"{file} was damaged or edited after it was exported."
                )
            return cls._checked(content, file)
        except OSError as error:
            raise InvalidInput(
                "export_not_found", f"Cannot read {file}: {error.strerror}."
            ) from None
        except MALFORMED:
            raise InvalidInput(
                "not_an_export", f"{file} is not a journal export, or it was cut short."
            ) from None

    @classmethod
    def _checked(cls, content: dict[str, Any], file: Path) -> Archive:
        """A checksum that fits does not show that pdsdk wrote it."""
        if not isinstance(content["entries"], list):
            raise ValueError
        try:
            entries = [checked_entry(entry, plausible=False) for entry in content["entries"]]
            return cls(str(uuid.UUID(content["id"])), Profile.create(**content["profile"]), entries)
        except InvalidInput as error:
            raise InvalidInput(
                "export_damaged", f"{file} holds what no journal can. {error}"
            ) from None
