"""Azure OpenAI, Bedrock and Vertex AI, with the services that issue their tokens.

Each checks the path, the credentials and the body as its cloud's documentation describes them, and
then replies as `FakeProvider` does. Signatures and frames are computed here, not by the SDKs.
"""

import hashlib
import hmac
import json
import re
import struct
import time
import zlib
from base64 import b64encode
from dataclasses import dataclass, replace
from urllib.parse import parse_qs, quote, unquote

import jwt
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.fake_providers import rules
from tests.support.fake_providers.rules import require
from tests.support.fake_providers.script import HttpError, json_reply
from tests.support.fake_providers.server import FakeProvider, Request

AZURE_KEY, ENTRA_TOKEN, IDENTITY_SECRET = "azure-key-0123", "entra-token-4567", "identity-secret"
AWS_KEY_ID, AWS_SECRET, AWS_SESSION = "AKIDFORTESTS", "aws-secret-0123", "aws-session-4567"
AWS_REGION, BEDROCK_KEY = "eu-west-1", "bedrock-key-0123"
PROJECT, LOCATION, GOOGLE_TOKEN = "acme-prod", "europe-west4", "ya29.google-token-0123"

VERTEX = f"/v1/projects/{PROJECT}/locations/{LOCATION}"
ROUTES = {
    "entra": r"/identity\?.*",
    "google": r"/token",
    "azure": r"/openai/v1/responses",
    "bedrock": r"/model/([^/]+)/invoke-with-response-stream",
    "claude": rf"{VERTEX}/publishers/anthropic/models/([^/]+):streamRawPredict",
    "gemini": rf"{VERTEX}/endpoints/openapi/chat/completions",
}
APIS = {"azure": "responses", "bedrock": "messages", "claude": "messages", "gemini": "completions"}
CLAUDE_FIELDS = {"anthropic_version", "messages", "max_tokens", "system", "tools", "tool_choice"}


class Denied(Exception):
    pass


@dataclass
class CloudRequest(Request):
    route: str = ""
    model: str = ""
    content: bytes = b""

    @property
    def api(self):
        return APIS.get(self.route, "")


class FakeClouds(FakeProvider):
    def __init__(self):
        super().__init__()
        self._service_key = rsa.generate_private_key(65537, 2048)

    @property
    def model_requests(self):
        return [request for request in self.requests if request.api]

    def service_account(self):
        """The contents of the file that GOOGLE_APPLICATION_CREDENTIALS names."""
        pem = self._service_key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        account = {"client_email": "site@acme.test", "token_uri": f"{self.origin}/token"}
        return json.dumps({"type": "service_account", "private_key": pem.decode(), **account})

    async def read(self, http):
        headers = {name.lower(): value for name, value in http.headers.items()}
        request = CloudRequest(http.raw_path, headers, {}, content=await http.read())
        for route, pattern in ROUTES.items():
            if match := re.fullmatch(pattern, http.raw_path):
                request.route = route
                request.body = json.loads(request.content) if request.api else {}
                request.model = unquote(match[1]) if match.groups() else request.body.get("model")
        return request

    def reply_to(self, request):
        try:
            require(request.route, f"no such path: {request.path}")
            if token := getattr(self, f"_check_{request.route}")(request):
                return [json_reply(token)]
        except (rules.Invalid, Denied) as problem:
            self.refused.append(str(problem))
            return [HttpError(401 if isinstance(problem, Denied) else 400, str(problem))]
        # On a cloud the version is in the body, where the checks above have looked for it.
        return super().reply_to(replace(request, headers={"anthropic-version": "in the body"}))

    def stream_for(self, request):
        if request.route != "bedrock":
            return super().stream_for(request)
        headers = {"Content-Type": "application/vnd.amazon.eventstream", "x-amzn-RequestId": "r-1"}
        return AwsStream(headers=headers)

    def _check_entra(self, request):
        """App Service's endpoint for a managed identity."""
        (resource,) = parse_qs(request.path.partition("?")[2])["resource"]
        allow(request.headers.get("x-identity-header") == IDENTITY_SECRET)
        require(resource == "https://cognitiveservices.azure.com", "a token for another service")
        expiry = str(int(time.time()) + 86_400)
        return {"access_token": ENTRA_TOKEN, "expires_on": expiry, "resource": resource}

    def _check_google(self, request):
        (assertion,) = parse_qs(request.content.decode())["assertion"]
        key, audience = self._service_key.public_key(), "https://oauth2.googleapis.com/token"
        claims = jwt.decode(assertion, key, ["RS256"], audience=audience, leeway=5)
        require(claims["scope"] == "https://www.googleapis.com/auth/cloud-platform", "wrong scope")
        return {"access_token": GOOGLE_TOKEN, "expires_in": 3600, "token_type": "Bearer"}

    def _check_azure(self, request):
        allow(request.key in (AZURE_KEY, ENTRA_TOKEN))
        require("max_tokens" not in request.body, "Unsupported parameter: 'max_tokens'")

    def _check_bedrock(self, request):
        allow(request.key == BEDROCK_KEY or has_valid_signature(request))
        check_claude(request, CLAUDE_FIELDS)

    def _check_claude(self, request):
        allow(request.key == GOOGLE_TOKEN)
        require(request.body.get("stream") is True, "stream must be true")
        check_claude(request, {*CLAUDE_FIELDS, "stream"})

    def _check_gemini(self, request):
        allow(request.key == GOOGLE_TOKEN)
        require(re.fullmatch(r"google/[^/]+", request.model), "expected <publisher>/<model>")


def allow(condition):
    if not condition:
        raise Denied("The credentials are not valid.")


def check_claude(request, fields):
    require(request.body.get("anthropic_version"), "anthropic_version: Field required")
    extra = set(request.body) - fields
    require(not extra, f"{sorted(extra)}: Extra inputs are not permitted")


def has_valid_signature(request):
    """Signature Version 4."""
    pattern = r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
    if not (match := re.fullmatch(pattern, request.headers.get("authorization", ""))):
        return False
    key_id, scope, signed, signature = match.groups()
    moment = request.headers["x-amz-date"]
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in signed.split(";"))
    body = hashlib.sha256(request.content).hexdigest()
    canonical = "\n".join(["POST", quote(request.path), "", headers, signed, body])
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    key = f"AWS4{AWS_SECRET}".encode()
    steps = (moment[:8], AWS_REGION, "bedrock", "aws4_request")
    for step in (*steps, f"AWS4-HMAC-SHA256\n{moment}\n{scope}\n{digest}"):
        key = hmac.digest(key, step.encode(), "sha256")
    given = (key_id, request.headers.get("x-amz-security-token"), signature)
    return given == (AWS_KEY_ID, AWS_SESSION, key.hex())


class AwsStream(web.StreamResponse):
    """Takes server-sent events, and sends each as a frame of AWS's event stream."""

    async def write(self, data):
        frames = _frames(data)
        await super().write(frames[:7])  # a frame may arrive in pieces
        await super().write(frames[7:])

    async def write_eof(self, data=b""):
        await super().write_eof(_frames(data))


def _frames(events):
    return b"".join(map(_frame, re.findall(rb"^data: (.*)$", events, re.MULTILINE)))


def _frame(data):
    headers = {":message-type": "event", ":event-type": "chunk"}
    payload = {"bytes": b64encode(data).decode(), "p": "abcdef"}
    if error := json.loads(data).get("error"):
        headers = {":message-type": "exception", ":exception-type": "throttlingException"}
        payload = {"message": error["message"]}
    head = b"".join(
        struct.pack("!B", len(name)) + name.encode() + struct.pack("!BH", 7, len(v)) + v.encode()
        for name, v in {**headers, ":content-type": "application/json"}.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack("!II", len(head) + len(body) + 16, len(head))
    message = prelude + struct.pack("!I", zlib.crc32(prelude)) + head + body
    return message + struct.pack("!I", zlib.crc32(message))
