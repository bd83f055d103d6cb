import pytest

from copilot.testing import Answer, scripted_model


class Chat:
    def __init__(self, client):
        self.client = client

    def say(self, *replies, conversation="c"):
        """A question, to which the model gives these replies and then a last word."""
        body = {"message": "Please", "conversationId": conversation}
        with scripted_model(*replies, "Over to you.") as self.model:
            return Answer.from_response(self.client.post("/embed/v1/chat", body))

    def post_decision(self, card, approved=True, **more):
        confirm = {"id": card["id"], "approved": approved, **more}
        return self.client.post("/embed/v1/chat", {"confirm": confirm})

    def decide(self, card, approved=True, **more):
        """No model is configured here."""
        return Answer.from_response(self.post_decision(card, approved, **more))

    def outcome(self, card, approved=True, **more):
        [result] = self.decide(card, approved, **more).data("confirm_result")
        return result

    def reloaded_cards(self):
        transcript = self.client.get("/embed/v1/conversations/c").json()["transcript"]
        return Answer([event for entry in transcript for event in entry["events"]]).blocks


@pytest.fixture
def chat_as(transactional_db, shop, api):
    return lambda user, **options: Chat(api(user, **options))


@pytest.fixture
def chat(chat_as, ana):
    return chat_as(ana)
