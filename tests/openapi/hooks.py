"""Leaves out the two kinds of request that Daphne turns away before Django sees them."""

import json
from urllib.parse import quote

import schemathesis

MAX_URL_CHARS = 15_000


@schemathesis.hook
def filter_case(context, case):
    url = quote(
        json.dumps([case.path_parameters, case.query], ensure_ascii=False, default=str),
        errors="replace",
    )
    has_a_part = isinstance(case.body, dict) and case.body.get("file") not in (None, [], {})
    return len(url) < MAX_URL_CHARS and (case.media_type != "multipart/form-data" or has_a_part)
