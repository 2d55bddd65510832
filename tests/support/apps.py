"""A hosted app that only hands its variables to the test, which then plays its part."""

import json

import httpx

from tests.support.model import call
from tests.support.waiting import PATIENCE, until

COMMAND = "env | grep ^LAINTAS_APP_ > given.tmp; mv given.tmp given; exec sleep 600"


def write_manifest(machine, **manifest):
    return machine.write(".laintas/apps/demo.json", {"name": "demo", "command": COMMAND} | manifest)


class App:
    def __init__(self, machine, window, **manifest):
        write_manifest(machine, **manifest)
        given = machine.root / "given"
        given.unlink(missing_ok=True)
        run = window.command if window else machine.execute
        run("/app trust demo --yes")
        run("/app start demo")
        until(given.exists, "the app to start")
        self.env = dict(line.split("=", 1) for line in given.read_text().splitlines())
        self.http = httpx.Client(base_url=self.env["LAINTAS_APP_BRIDGE_URL"], timeout=2 * PATIENCE)

    def _bearing(self, session):
        return {"Authorization": f"Bearer {session['token'] if session else self.env['LAINTAS_APP_TOKEN']}"}

    def request(self, method, path, session=None, **body):
        """With the token of `session`, or else the app's."""
        return self.http.request(method, path, json=body or None, headers=self._bearing(session))

    def open(self, user):
        response = self.request("POST", "/sessions", user=user)
        assert response.is_success, response.text
        return response.json()

    def users(self):
        return [session["user"] for session in self.request("GET", "/sessions").json()["sessions"]]

    def say(self, text, session=None):
        return self.request("POST", "/messages", session, text=text, wait=True).json()

    def events(self, session=None, after=0):
        """Up to the end of the next turn."""
        found = []
        with self.http.stream("GET", "/events", params={"after": after}, headers=self._bearing(session)) as stream:
            for line in stream.iter_lines():
                found += [json.loads(line[6:])] if line.startswith("data: ") else []
                if found and found[-1]["type"] == "turn_ended":
                    break
        return found


def obey(request):
    """A model that runs the message's last line as `TOOL {arguments}`, and answers with the result."""
    last = request["messages"][-1]
    if last["role"] == "tool":
        return last["content"]
    tool, _, arguments = last["content"].splitlines()[-1].partition(" ")
    return call(tool, **json.loads(arguments))


def order(tool, **arguments):
    return f"{tool} {json.dumps(arguments)}"
