"""Clients of the real core that keep all that they are sent."""

import json
import socket
import threading
from contextlib import suppress
from itertools import count

from laintas.app.cli.output import plain
from laintas.core.protocol import wire
from tests.support.waiting import PATIENCE, until


class Client:
    def __init__(self, connection, cwd, env, options):
        self.socket = connection
        self.notifications = []
        """Pairs of method and parameters."""
        self._numbers = count(1)
        self._answers = {}
        self._arrived = threading.Condition()
        threading.Thread(target=self._read, daemon=True).start()
        self.call("core.hello", cwd=str(cwd), env=env, options=options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()

    def _read(self):
        with suppress(OSError, ValueError), self.socket.makefile("rb") as lines:
            for message in map(json.loads, lines):
                with self._arrived:
                    if "method" in message:
                        self.notifications.append((message["method"], message["params"]))
                    else:
                        self._answers[message["id"]] = message
                    self._arrived.notify_all()

    def begin(self, method, **params):
        """Send a request, and return a function that waits for its result."""
        number = next(self._numbers)
        self.socket.sendall(wire.request(number, method, params))

        def result():
            with self._arrived:
                assert self._arrived.wait_for(lambda: number in self._answers, PATIENCE), f"No answer to {method}"
            return wire.result(self._answers[number])

        return result

    def call(self, method, **params):
        return self.begin(method, **params)()

    def heard(self, method):
        return [params for name, params in list(self.notifications) if name == method]

    def events(self, kind=None):
        return [event for event in self.heard("thread.event") if kind in (None, event["type"])]


class Window(Client):
    def __init__(self, *arguments, size=(80, 24), **opening):
        super().__init__(*arguments)
        self._cards_seen, self._questions_seen, self._turns_seen = set(), 0, 0
        self.call("window.open", size=size, **opening)

    @property
    def state(self):
        return until(lambda: self.heard("window.state"))[-1]

    @property
    def thread(self):
        return self.heard("window.thread")[-1]["thread"]

    def submit(self, line, **more):
        """As Enter in the prompt box."""
        return self.call("prompt.submit", line=line, **more)

    def view(self, line):
        """What a slash command returns. Its failure is raised."""
        return self.call("command.run", line=line, thread=self.thread)["view"]

    def command(self, line):
        return plain(view) if (view := self.view(line)) else ""

    def shell(self, line):
        """Run a command in term0, and wait for its end."""
        before = len(self.heard("window.command_ended"))
        assert self.submit(line, route="shell") == {"route": "shell"}
        until(lambda: len(self.heard("window.command_ended")) > before, f"the end of {line}")

    def card(self):
        """The next card that has not been looked at."""
        fresh = until(
            lambda: [card for card in self.state["cards"] if card["id"] not in self._cards_seen],
            lambda: f"a card, after {self.events()[-3:]}",
        )
        self._cards_seen.add(fresh[0]["id"])
        return fresh[0]

    def answer(self, verdict="approve", card=None, **more):
        card = card or self.card()
        self.call("approval.answer", card=card["id"], verdict=verdict, **more)
        return card

    def question(self, value):
        """Answer the next question that a command asks, and return it."""
        asked = until(lambda: self.heard("window.question")[self._questions_seen :], "a question")[0]
        self._questions_seen += 1
        self.call("window.answer", id=asked["id"], value=value)
        return asked

    def turn_end(self, *, approving=False):
        """The next `turn_ended` event."""

        def ended():
            if approving and any(card["id"] not in self._cards_seen for card in self.state["cards"]):
                self.answer()
            return self.events("turn_ended")[self._turns_seen :]

        end = until(ended, lambda: f"the turn's end, after {self.events()[-3:]}")[0]
        self._turns_seen += 1
        return end

    def turn(self, text="go on then"):
        """Send a sentence, approve all that it asks, and return its end."""
        assert self.submit(text, route="agent") == {"route": "agent"}
        return self.turn_end(approving=True)

    def tab(self, name):
        return until(lambda: [tab for tab in self.state["tabs"] if tab["name"] == name], f"the tab {name}")[-1]
