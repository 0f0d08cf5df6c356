"""Who is asking, as dependencies of routes. Every route takes one of these, or a device's token."""

from __future__ import annotations

import re
from typing import Annotated

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool

from pdclinic import sessions, tokens
from pdclinic.database import Database
from pdclinic.errors import Refused
from pdclinic.sessions import Staff

COOKIE = "pdsdk_session"
CSRF_FIELD = "csrf"


def address(request: Request) -> str:
    """It may come from a header, and goes into the audit log."""
    return re.sub(r"[^\w.:%-]", "?", request.client.host[:64]) if request.client else "unknown"


async def same_origin(request: Request) -> None:
    """Browsers say where a request comes from. This also guards the form that has no session."""
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise _forged()


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


Db = Annotated[Database, Depends(_database)]


async def _clinician(request: Request, database: Db) -> Staff:
    token = request.cookies.get(COOKIE)
    staff = await run_in_threadpool(sessions.signed_in, database, token) if token else None
    if staff is None:
        raise Refused("not_signed_in", "Sign in first.", 401)
    request.state.staff = staff
    if request.method not in ("GET", "HEAD"):
        await same_origin(request)
        if not tokens.same((await request.form()).get(CSRF_FIELD), staff.csrf):
            raise _forged()
    return staff


#: Anyone who is signed in. For a POST it also checks the form's `csrf` field.
Clinician = Annotated[Staff, Depends(_clinician)]


async def _administrator(staff: Clinician) -> Staff:
    if not staff.is_administrator:
        raise Refused("forbidden", "Only an administrator may do this.", 403)
    return staff


Administrator = Annotated[Staff, Depends(_administrator)]


def _forged() -> Refused:
    return Refused("csrf", "This form is out of date or came from another site: reload it.", 403)
