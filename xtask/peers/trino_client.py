"""Just enough of Trino's protocol for the throw-away server, apart from gnd's own client."""

import json
import sys
import urllib.request
from typing import Any
from urllib.parse import urlsplit


def rows(url: str, catalog: str, schema: str, statement: str) -> list[list[Any]]:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    headers = {
        "X-Trino-User": "gnd",
        "X-Trino-Catalog": catalog,
        "X-Trino-Schema": schema,
    }
    address, found = urlsplit(url), []
    request = urllib.request.Request(
        f"http://{address.hostname}:{address.port}/v1/statement",
        statement.encode(),
        headers,
    )
    while True:
        page = json.load(opener.open(request))
        found += page.get("data", [])
        if "error" in page:
            sys.exit(page["error"]["message"])
        if "nextUri" not in page:
            return found
        request = urllib.request.Request(page["nextUri"], headers=headers)
