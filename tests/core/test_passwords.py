import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from core.accounts import new_invitation_path, new_sign_in_path
from core.errors import Forbidden
from core.models import Role, SignInAttempt
from core.passwords import MOST_ATTEMPTS, new_password_path
from core.projects import add_member, change_role, remove_member
from tests.stored import tables_holding
from tests.team import join, signed_in

OLD, NEW = "the old pass phrase", "the new pass phrase"


@pytest.fixture
def forgetful(reviewer):
    reviewer.user.set_password(OLD)
    reviewer.user.save()
    return reviewer


def sign_in(password, username="Reviewer"):
    return Client().post("/sign-in", {"username": username, "password": password})


def test_an_owners_link_sets_a_password_once_and_ends_other_sessions(owner, forgetful, client):
    elsewhere = signed_in(forgetful)
    page = signed_in(owner).post(f"/p/drafts/team/{forgetful.pk}").text
    link = re.search(r"http://testserver(/password/[\w-]+)", page)[1]

    assert "too short" in client.post(link, {"password": "short"}).text
    assert sign_in(OLD).status_code == 302
    assert client.post(link, {"password": NEW}, follow=True).request["PATH_INFO"] == "/p/drafts/"

    assert (sign_in(OLD).status_code, sign_in(NEW).status_code) == (200, 302)
    assert Client().post(link, {"password": OLD}).status_code == 404
    assert elsewhere.get("/p/drafts/").status_code == 302
    assert "Made a password link" in signed_in(owner).get("/p/drafts/audit").text


def test_an_owner_cannot_take_an_account_that_has_rights_elsewhere(
    owner, lead, reviewer, outsider, client
):
    second = join(owner, Role.OWNER, "Second owner")
    made_earlier = new_password_path(second, reviewer)
    add_member(outsider.project, reviewer.user, Role.REVIEWER)
    add_member(outsider.project, second.user, Role.LEAD)

    assert client.get(made_earlier).status_code == 404
    for maker, member in (second, reviewer), (second, owner), (lead, lead):
        with pytest.raises(Forbidden):
            new_password_path(maker, member)
    assert client.get(new_password_path(owner, reviewer)).status_code == 200


@pytest.mark.parametrize("ousted", [remove_member, lambda *who: change_role(*who, Role.LEAD)])
def test_a_former_owners_links_are_dead(owner, reviewer, client, ousted):
    second = join(owner, Role.OWNER, "Second owner")
    links = [new_password_path(second, reviewer), new_invitation_path(second, Role.OWNER)]

    ousted(owner, second.pk)

    assert [client.get(link).status_code for link in links] == [404, 404]


def test_setting_a_password_ends_the_links_printed_before(owner, client):
    link = new_sign_in_path(owner.user)

    signed_in(owner).post("/account", {"name": "Me", "email": "me@example.com", "password": NEW})

    assert client.get(link).status_code == 404


@pytest.mark.parametrize("username", ["Reviewer", "nobody@example.com"])
def test_guessing_is_cut_off_whether_or_not_the_account_exists(forgetful, username):
    for attempt in range(MOST_ATTEMPTS):
        assert sign_in("a guess", username.upper() if attempt % 2 else username).status_code == 200

    refused = sign_in(OLD, username)

    assert refused.status_code == 429
    assert "Try again in 15 min" in refused.text
    assert sign_in("a guess", "somebody else").status_code == 200
    assert "core_signinattempt" not in tables_holding(username)


def test_time_a_right_password_or_a_link_ends_the_count(owner, forgetful, client):
    def guess(times):
        return [sign_in("a guess").status_code for _ in range(times)][-1]

    guess(MOST_ATTEMPTS - 1)
    assert sign_in(OLD).status_code == 302
    assert (guess(MOST_ATTEMPTS), guess(1)) == (200, 429)
    SignInAttempt.objects.update(created_at=F("created_at") - timedelta(minutes=15))
    assert (guess(MOST_ATTEMPTS), guess(1)) == (200, 429)
    client.post(new_password_path(owner, forgetful), {"password": NEW})
    assert sign_in(NEW).status_code == 302
