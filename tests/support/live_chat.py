"""A client of a real server's chat, which reads a stream as it arrives."""

import json

import httpx2

from copilot.testing import Answer


class Stream:
    def __init__(self, response):
        self.response, self.events = response, []
        self._lines = response.iter_lines()

    def until(self, text):
        """Read until this text has come, and no further."""
        while text not in Answer(self.events).text:
            assert self._read(), f"the stream ended without {text!r}: {self.events}"
        return self

    def rest(self):
        while self._read():
            pass
        self.response.close()
        return Answer(self.events)

    def _read(self):
        line = next(line for line in self._lines if line.startswith("data: "))
        if line != "data: [DONE]":
            self.events.append(json.loads(line.removeprefix("data: ")))
        return line != "data: [DONE]"


class LiveChat:
    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}", "Accept": "text/event-stream"}
        self.http = httpx2.Client(base_url=url, headers=headers, timeout=60, trust_env=False)

    def send(self, conversation, message="Hi"):
        body = {"message": message, "conversationId": conversation}
        return self._stream("POST", "/embed/v1/chat", json=body)

    def rejoin(self, conversation, after):
        return self._stream("GET", f"/embed/v1/conversations/{conversation}/events?after={after}")

    def transcript(self, conversation):
        return self.http.get(f"/embed/v1/conversations/{conversation}").json()["transcript"]

    def _stream(self, method, path, **options):
        response = self.http.send(self.http.build_request(method, path, **options), stream=True)
        if response.status_code != 200:
            response.read()
        return Stream(response)
