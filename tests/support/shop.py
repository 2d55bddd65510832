"""A small repository with a failing test, and a model that fixes it."""

from tests.support.model import call, say, together

CART = '''\
"""A shopping cart."""


def total(items):
    return sum(item["price"] for item in items)
'''
TEST = """\
from cart import total


def test_total():
    assert total([{"price": 3, "quantity": 2}]) == 6
"""
ANSWER = """\
The total ignored the quantity. `total` in **cart.py** now multiplies by it:

- `pytest -q` passes: 1 test.
- I did not add a test for an empty cart."""


def open_shop(machine):
    machine.write("cart.py", CART)
    machine.write("test_cart.py", TEST)
    machine.write("pytest.ini", "[pytest]\naddopts = --tb=short -p no:cacheprovider\n")
    machine.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    machine.sh("echo __pycache__ > .gitignore; git init -q; git add -A; git commit -qm 'Add the cart'")


def script_fix(model):
    model.script(
        together(
            say("I'll read the code and its test."),
            call("fs.read", path="cart.py"),
            call("fs.read", path="test_cart.py"),
        ),
        call("fs.edit", path="cart.py", old='item["price"]', new='item["price"] * item["quantity"]'),
        call("shell.exec", command="pytest -q"),
        ANSWER,
    )
