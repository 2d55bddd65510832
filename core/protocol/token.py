"""How an agent's command finds its token. Light enough for any client to import."""

TOKEN_VARIABLE = "LAINTAS_TOKEN_FILE"
"""Names a JSON file with `token`, `server` (the socket that it is for) and `expires`."""

AGENT_PROGRAMS = "laintas-agent-bin"
"""The name of the folder, on an agent's PATH, that holds `la` and `laintas`."""
