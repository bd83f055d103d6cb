"""What is made of a provider's error. The bodies follow the vendors' docs and public reports."""

import pytest

from copilot.providers.errors import classify
from copilot.providers.redaction import redacted

KEY = "abcd1234efgh5678ijkl"


@pytest.mark.parametrize("whose", ["", "workspace "])
def test_anthropics_usage_limit_is_a_lack_of_credit(whose):
    message = f"You have reached your specified {whose}API usage limits. You will regain access on…"
    error = {"type": "invalid_request_error", "message": message}
    found = classify({"type": "error", "error": error, "request_id": "req_1"}, 400)
    assert (found.code, found.report) == ("provider_credit", f"{message} [req_1]")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"error": {"message": "Flagged", "metadata": {"flagged_input": "my secret"}}}, "Flagged"),
        ({"Message": "Not authorized"}, "Not authorized"),
        ({"detail": "Unsupported"}, "Unsupported"),
        ({"error": "model not found"}, "model not found"),
        ("Bad gateway", "Bad gateway"),
        ({"detail": [{"input": "my secret"}]}, ""),
        ([], ""),
    ],
)
def test_the_message_is_kept_and_no_other_field(body, words):
    assert classify(body, 400).detail == words


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        (f"Bad key: '{KEY}'.", "Bad key: '***'."),
        ("Bad key: abcd1234****ijkl", "Bad key: ***"),
        ("Upstream refused sk-proj-Another_Key", "Upstream refused ***"),
        ("Line\r\nforged \x00\ud800line", "Line forged line"),
        ("No model arn:aws:bedrock:eu-west-1::foundation-model/anthropic.claude-haiku-5-5", None),
        pytest.param("long " * 10_000, "long " * 100, id="long"),
    ],
)
def test_keys_are_taken_out_and_the_rest_stays(said, kept):
    assert redacted(said, [KEY, "", "a"]) == (kept or said)
