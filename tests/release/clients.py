"""A user of the API and an operator in the admin, who work alike on both releases."""

from html.parser import HTMLParser

import httpx2

from tests.support.live_chat import LiveChat


class User(LiveChat):
    def json(self, method, path, body=None, **query):
        response = self.http.request(method, path, json=body, params=query)
        assert response.is_success, f"{method} {path}: {response.text}"
        return response.json() if response.content else None

    def chat(self, **body):
        return self._stream("POST", "/embed/v1/chat", json=body).rest()

    def call(self, tool, /, **args):
        return self.json("POST", "/embed/v1/tool-call", {"name": tool, "args": args})["result"]

    def call_over_mcp(self, tool, **args):
        params = {"name": tool, "arguments": args}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return self.json("POST", "/mcp", body)["result"]["structuredContent"]

    def decide(self, card, approved=True):
        [result] = self.chat(confirm={"id": card["id"], "approved": approved}).data(
            "confirm_result"
        )
        return result

    def run_favorite(self, favorite):
        [block] = self._stream("POST", f"/embed/v1/favorites/{favorite['id']}/run").rest().blocks
        return block

    def tools(self):
        return {tool["name"] for tool in self.json("GET", "/embed/v1/tools")["tools"]}


class Form(HTMLParser):
    """The `values` that a browser would submit from a page, and the page's `links`."""

    def __init__(self, page):
        super().__init__()
        self.values, self.links, self._select = {}, [], None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type")
        if tag == "a":
            self.links.append(given.get("href") or "")
        elif tag == "select":
            self._select = name
        elif tag == "option" and "selected" in given:
            self.values.setdefault(self._select, []).append(given["value"])
        elif tag == "input" and name and kind != "submit":
            if kind not in ("checkbox", "radio"):
                self.values[name] = [given.get("value", "")]
            elif "checked" in given:
                self.values.setdefault(name, []).append(given.get("value", "on"))


class Browser:
    def __init__(self, url, username):
        self.http = httpx2.Client(base_url=url, timeout=60, trust_env=False)
        assert self.submit("/login/", username=username, password="demo").is_redirect

    def page(self, path):
        response = self.http.get(path)
        assert response.status_code == 200, f"{path}: {response.status_code}"
        return response.text

    def submit(self, path, /, **typed):
        return self.http.post(path, data=Form(self.page(path)).values | typed)

    def add(self, model, /, **typed):
        response = self.submit(f"/admin/{model}/add/", **typed)
        assert "errornote" not in response.text, response.text
        assert response.status_code in (200, 302)
        return response.text

    def change_pages(self, model):
        links = Form(self.page(f"/admin/{model}/")).links
        return sorted({link for link in links if link.endswith("/change/") and model in link})

    def launcher_token(self):
        headers = {"X-CSRFToken": self.http.cookies["csrftoken"]}
        return self.http.post("/embed/session", headers=headers).json()["token"]
