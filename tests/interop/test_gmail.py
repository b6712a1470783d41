import base64
from email.message import EmailMessage
from functools import partial

import httpx2
import pytest

pytestmark = pytest.mark.interop


def disagrees(reason):
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)


@pytest.fixture
def gmail(proxy):
    return partial(proxy.data, "gmail", confirm=True)


@pytest.fixture
def read(gmail):
    async def message(message_id):
        return (await gmail("getMessage", messageId=message_id))["message"]

    return message


@pytest.fixture
def rest(environment):
    """Gmail's own API, to arrange and to look where no tool does."""
    url = f"{environment['DESKHAND_GOOGLE_URL']}/gmail.googleapis.com/gmail/v1/users/me/"
    headers = {"Authorization": f"Bearer {environment['DESKHAND_GOOGLE_ACCESS_TOKEN']}"}
    with httpx2.Client(base_url=url, headers=headers) as client:
        yield lambda method, path, **options: client.request(method, path, **options).raise_for_status().json()


@pytest.fixture
def received(rest):
    mail = EmailMessage()
    mail["From"], mail["Cc"], mail["Subject"] = "Ann <ann@example.com>", "cy@example.com", "Roasting plan"
    mail["To"], mail["Message-ID"] = rest("GET", "profile")["emailAddress"], "<plan@example.com>"
    mail.set_content("Here is the plan.")
    mail.add_attachment(b"\xfb\xff\xfe\x00", "application", "pdf", filename="Übersicht.pdf")
    raw = base64.urlsafe_b64encode(mail.as_bytes()).decode()
    return rest("POST", "messages", json={"raw": raw, "labelIds": ["INBOX", "UNREAD"]})


async def test_its_own_mail_is_found_and_read(gmail, read, rest):
    first, second = await gmail("searchMessages", maxResults=1), await gmail("searchMessages", maxResults=1, page=1)
    threads = await gmail("listThreads")
    thread = (await gmail("getThread", threadId=first[0]["threadId"]))["thread"]

    assert await gmail("profile") == {"email": rest("GET", "profile")["emailAddress"]}
    assert first[0]["id"] != second[0]["id"]
    assert (await read(first[0]["id"]))["body"].split()[0] == first[0]["snippet"].split()[0]
    assert await read(first[0]["id"]) in thread.pop("messages")
    assert thread in threads


async def test_a_sent_mail_reads_back_the_same(gmail, read):
    mail = {
        "to": "Zoë Dvořák <zoe@example.com>",
        "subject": "Grüße – 会議 🎉",
        "body": "Café",
        "htmlBody": "<b>Café</b>",
    }

    sent_id = (await gmail("send", **mail))["sentMessageId"]

    assert (await read(sent_id)).items() >= mail.items()
    found = await gmail("searchMessages", to="zoe@example.com", after="2020-01-01")
    assert [each["id"] for each in found] == [sent_id]


@disagrees("myworld drops the headers that it does not know")
async def test_a_sent_mail_bears_our_mark(gmail, rest):
    sent_id = (await gmail("send", to="bob@example.com", subject="Beans", body="Soon."))["sentMessageId"]

    headers = rest("GET", f"messages/{sent_id}", params={"format": "metadata"})["payload"]["headers"]

    assert "X-Deskhand-Mark" in [header["name"] for header in headers]


@pytest.mark.parametrize(("action", "cc"), [("reply", ""), ("replyAll", "cy@example.com")])
async def test_a_reply_joins_its_thread(gmail, read, received, action, cc):
    reply = await read((await gmail(action, messageId=received["id"], body="Agreed."))["sentMessageId"])

    assert (reply["to"], reply["cc"], reply["subject"]) == ("Ann <ann@example.com>", cc, "Re: Roasting plan")
    assert reply["threadId"] == received["threadId"]


async def test_a_forward_carries_the_attachment(gmail, read, received):
    sent_id = (await gmail("forward", messageId=received["id"], to="bob@example.com"))["sentMessageId"]

    message = await read(sent_id)
    [file] = message["attachments"]
    fetched = await gmail("attachmentGet", messageId=sent_id, attachmentId=file["attachmentId"])

    assert "Here is the plan." in message["body"]
    assert (file["name"], base64.b64decode(fetched["base64"])) == ("Übersicht.pdf", b"\xfb\xff\xfe\x00")


async def test_a_draft_is_written_and_sent(gmail, read):
    draft = (await gmail("createDraft", to="bob@example.com", subject="Beans", body="Soon."))["draft"]
    assert await gmail("listDrafts") == [(await gmail("getDraft", draftId=draft["id"]))["draft"]] == [draft]

    sent = await read((await gmail("sendDraft", draftId=draft["id"]))["sentMessageId"])

    assert (sent["to"], sent["body"], sent["isDraft"]) == ("bob@example.com", "Soon.", False)
    assert await gmail("listDrafts") == []


async def test_a_reply_draft_is_changed_and_sent_in_its_thread(gmail, read, received):
    draft_id = (await gmail("createDraftReply", messageId=received["id"], body="Agreed."))["draft"]["id"]
    await gmail("updateDraft", draftId=draft_id, cc="bob@example.com")

    sent = await read((await gmail("sendDraft", draftId=draft_id))["sentMessageId"])

    assert (sent["cc"], sent["body"], sent["threadId"]) == ("bob@example.com", "Agreed.", received["threadId"])


@disagrees("myworld answers 404 to any update of a draft that is alone in its thread")
async def test_a_new_draft_is_changed(gmail):
    draft_id = (await gmail("createDraft", to="bob@example.com", subject="Beans", body="Soon."))["draft"]["id"]

    assert (await gmail("updateDraft", draftId=draft_id, subject="Bags"))["draft"]["message"]["subject"] == "Bags"


@pytest.mark.parametrize(("action", "cc"), [("createDraftReply", ""), ("createDraftReplyAll", "cy@example.com")])
async def test_a_reply_is_drafted_and_deleted(gmail, received, action, cc):
    draft = (await gmail(action, messageId=received["id"], body="Agreed."))["draft"]
    await gmail("deleteDraft", draftId=draft["id"])

    assert (draft["threadId"], draft["message"]["cc"]) == (received["threadId"], cc)
    assert await gmail("listDrafts") == []


async def test_flags_labels_and_the_trash_take_effect(gmail, read, received):
    message, thread = {"messageId": received["id"]}, {"threadId": received["threadId"]}
    for action, params, field, expected in [
        ("markRead", message, "isUnread", False),
        ("markUnread", message, "isUnread", True),
        ("star", message, "isStarred", True),
        ("unstar", message, "isStarred", False),
        ("addLabel", message | {"labelName": "Roasting"}, "labels", ["Roasting"]),
        ("removeLabel", message | {"labelName": "Roasting"}, "labels", []),
        ("batchModify", {"messageIds": [received["id"]], "addLabels": ["Plans"]}, "labels", ["Plans"]),
        ("archive", message, "isInInbox", False),
        ("trashMessage", message, "isInTrash", True),
        ("untrashMessage", message, "isInInbox", True),
        ("trashThread", thread, "isInTrash", True),
        ("untrashThread", thread, "isInTrash", False),
    ]:
        await gmail(action, **params)
        assert (await read(received["id"]))[field] == expected, action

    assert {label["name"]: label["unreadCount"] for label in await gmail("listLabels")}["Plans"] == 1
    await gmail("deleteMessage", **message)
    assert (await read(received["id"]))["isInTrash"]


async def test_a_filter_is_created_and_deleted(gmail):
    made = (await gmail("filtersCreate", subject="Invoice", addLabels=["Bills"], removeLabels=["INBOX"]))["filter"]

    assert (made["criteria"], made["action"]["addLabels"]) == ({"subject": "Invoice"}, ["Bills"])
    assert await gmail("filtersList") == [(await gmail("filtersGet", filterId=made["id"]))["filter"]] == [made]
    await gmail("filtersDelete", filterId=made["id"])
    assert await gmail("filtersList") == []


async def test_the_responder_starts_off(gmail):
    assert await gmail("vacationGet") == {"vacation": {"enableAutoReply": False}}


@disagrees("myworld has no settings.updateVacation, and answers 405")
async def test_the_responder_is_turned_on_and_off(gmail):
    await gmail("vacationUpdate", enableAutoReply=True, responseSubject="Away", endTime="2027-04-14T22:00:00Z")
    await gmail("vacationUpdate", enableAutoReply=False)

    expected = {"enableAutoReply": False, "responseSubject": "Away", "endTime": "1807740000000"}
    assert (await gmail("vacationGet"))["vacation"].items() >= expected.items()
