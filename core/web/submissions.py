"""Make every form act once, however often a double click or a reload sends it.

Django masks its CSRF token anew for each page that it draws. So the same token, address and values
mean the same form on the same page, sent again. The first request claims that fingerprint in the
database. A repeat waits for it, and is then sent where the first one went.

A request that is refused, which is one that leaves a `messages.error`, gives up its claim and can
be sent again. So does one that only previews something.
"""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from threading import Thread
from typing import Any, TypeVar

from django.contrib import messages
from django.db import IntegrityError, connection, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin
from django.views.decorators.cache import never_cache

from core.jobs.outages import DatabaseFailed, retry_through_outage
from core.models import Submission
from core.web.requests import came_from, wants_json, was_refused

View = TypeVar("View", bound=Callable[..., Any])

REDIRECT_KEPT_FOR = timedelta(hours=1)
SECRET_KEPT_FOR = timedelta(days=30)  # such a page can be reloaded for as long as its tab is open
DOUBLE_CLICK = timedelta(seconds=2)
PATIENCE_SECONDS = 60
POLL_SECONDS = 0.05
REDIRECT_HEADERS = ("Location", "HX-Redirect")

ALREADY_SENT = (
    "This form was already sent, so nothing was done twice. "
    "To do the same again, open the form afresh."
)
SECRET_IS_GONE = (
    "This form was already sent, so no second link or token was made. The first cannot be shown "
    "again. If you did not copy it, make a new one."
)
NOT_FINISHED = (
    "This form was already sent, and the server has not finished with it. Reload in a moment to "
    "see whether it worked, before you send it again."
)


def shows_a_secret(view: View) -> View:
    """Mark a view that answers its form with a secret, in place of a redirect.

    No copy of that answer is kept, so a repeat is told that it cannot be shown again.
    """
    view.shows_a_secret = True  # type: ignore[attr-defined]
    return never_cache(view)


def may_repeat(view: View) -> View:
    """Mark a view that must run for each repeat, because its answer is a cookie."""
    view.may_repeat = True  # type: ignore[attr-defined]
    return view


@dataclass(frozen=True)
class _Claim:
    """What the request that acts on a form has to remember until it has its answer."""

    submission: Submission
    shows_a_secret: bool


class ActOnceMiddleware(MiddlewareMixin):
    """Middleware that lets a form through to its view once, and answers the repeats itself.

    It comes before the check of the project, which the first request may have erased or left.
    """

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: Any, kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        if hasattr(view, "csrf_exempt") or hasattr(view, "may_repeat"):
            return None
        if not is_form_from_a_page(request):
            return None
        fingerprint = _fingerprint(request)
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < give_up_at:
            first = Submission.objects.filter(pk=fingerprint).first()
            if first is None:
                claimed = _claim(request, fingerprint)
                if claimed:
                    request.META["firstfault.claim"] = _Claim(
                        claimed, shows_a_secret=hasattr(view, "shows_a_secret")
                    )
                    return None
            elif first.finished_at:
                return _answer_repeat(request, first, timezone.now() - first.finished_at)
            time.sleep(POLL_SECONDS)
        messages.error(request, NOT_FINISHED)  # an error, so that the typing is kept
        return _redirect(request, came_from(request) or "/")


class RecordAnswerMiddleware(MiddlewareMixin):
    """Middleware that records where a form led, which releases the repeats that are waiting.

    It wraps the session's middleware, so that a repeat finds the first request's message saved.
    """

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        claim = request.META.get("firstfault.claim")
        if claim:
            record = partial(_record_answer, claim, request, response)
            try:
                record()
            except DatabaseFailed:
                # The form may have acted, so the outage must not replace or delay its answer.
                Thread(target=_record_after_outage, args=[record], daemon=True).start()
        return response


def is_form_from_a_page(request: HttpRequest) -> bool:
    """Return whether a browser sent this as a form of one of our pages.

    The reading screen and the board save through scripts, which have revisions to tell a repeat by.
    """
    if request.method != "POST" or wants_json(request):
        return False
    page_token = request.POST.get("csrfmiddlewaretoken", "")
    return bool(len(page_token) == CSRF_TOKEN_LENGTH)


def forget_expired_submissions() -> None:
    """Delete the submissions that are too old to be repeated."""
    Submission.objects.filter(expires_at__lt=timezone.now()).delete()


def _fingerprint(request: HttpRequest) -> str:
    """Return a hash of all that was sent. It is keyed, since a password may be among it."""
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            files.append([field, upload.name, digest.hexdigest()])
    return _keyed_hash(json.dumps([request.get_full_path(), sorted(request.POST.lists()), files]))


def _keyed_hash(text: str) -> str:
    return salted_hmac("submission", text, algorithm="sha256").hexdigest()


def _claim(request: HttpRequest, fingerprint: str) -> Submission | None:
    """Store a new submission, or return None if another request has just done so."""
    try:
        with transaction.atomic():
            return Submission.objects.create(
                fingerprint=fingerprint,
                browser=_keyed_hash(request.META.get("CSRF_COOKIE", "")),
                expires_at=timezone.now() + REDIRECT_KEPT_FOR,
            )
    except IntegrityError:
        return None


def _record_after_outage(record: Callable[[], None]) -> None:
    """Record an answer once the database is back. Until then, a retry of its form would wait."""
    with closing(connection), suppress(*DatabaseFailed):
        retry_through_outage(record)


@transaction.atomic
def _record_answer(claim: _Claim, request: HttpRequest, response: HttpResponse) -> None:
    submission = claim.submission
    header = next((name for name in REDIRECT_HEADERS if name in response), "")
    has_shown_secret = claim.shows_a_secret and response.status_code == 200
    if was_refused(request) or not (header or has_shown_secret):
        Submission.objects.filter(pk=submission.pk).delete()
        return

    # Whoever goes back to an earlier form after this one means it: to merge again after an undo,
    # say. Only a page with a secret can still be sent again by a reload.
    Submission.objects.filter(browser=submission.browser).exclude(redirect_header="").delete()

    submission.finished_at = timezone.now()
    if header:
        submission.redirect_header = header
        submission.redirect_to = response[header]
    else:
        submission.expires_at = submission.finished_at + SECRET_KEPT_FOR
    submission.save()


def _answer_repeat(request: HttpRequest, first: Submission, delay: timedelta) -> HttpResponse:
    if not first.redirect_header:
        messages.warning(request, SECRET_IS_GONE)
        return _redirect(request, request.get_full_path())
    if delay > DOUBLE_CLICK:
        messages.info(request, ALREADY_SENT)
    status = 302 if first.redirect_header == "Location" else 200
    return HttpResponse(status=status, headers={first.redirect_header: first.redirect_to})


def _redirect(request: HttpRequest, address: str) -> HttpResponse:
    """Load a whole page, also where htmx sent the form and would swap that page in."""
    if "HX-Request" in request.headers:
        return HttpResponse(headers={"HX-Redirect": address})
    return HttpResponseRedirect(address)
