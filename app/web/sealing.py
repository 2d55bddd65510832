"""The handshake's messages, which the relay carries and can neither read nor forge. `page/peer.js` is the twin."""

import json
import os
from hashlib import sha256
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

NONCE = 12


def _cipher(secret: str) -> AESGCM:
    return AESGCM(sha256(f"helpwo handshake {secret}".encode()).digest())


def seal(secret: str, content: dict[str, Any], answering: bytes = b"") -> bytes:
    """An answer is bound to the sealed question that it is `answering`."""
    nonce = os.urandom(NONCE)
    return nonce + _cipher(secret).encrypt(nonce, json.dumps(content).encode(), answering[:NONCE])


def unseal(secret: str, sealed: bytes, answering: bytes = b"") -> dict[str, Any] | None:
    try:
        content = json.loads(_cipher(secret).decrypt(sealed[:NONCE], sealed[NONCE:], answering[:NONCE]))
    except (InvalidTag, ValueError):
        return None
    return content if isinstance(content, dict) else None
