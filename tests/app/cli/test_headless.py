import json

from tests.support.model import call, together


def test_the_answer_goes_to_stdout_and_piped_text_is_data(machine, model):
    model.script("The disk filled up.")
    done = machine.execute("what failed?", input="touch ran\n/quit\nNo space left on device\n")
    assert (done.returncode, done.stdout) == (0, "The disk filled up.\n")
    assert "<attachment>" in model.told and "No space left" in model.told
    assert not list(machine.root.iterdir())


def test_a_dash_makes_the_input_the_text_and_continue_keeps_the_thread(machine, model):
    model.script("One.", "Two.")
    first = json.loads(machine.execute("-", "--output-format", "json", input="count for me").stdout)
    events = machine.execute("and again", "--continue", "--output-format", "stream-json").stdout.splitlines()
    assert (first["text"], first["status"]) == ("One.", "done")
    assert {json.loads(line)["thread"] for line in events} == {first["thread_id"]}
    assert json.loads(events[-1])["type"] == "turn_ended"
    assert "count for me" in model.told


def test_what_would_ask_is_refused_unless_auto_approved_and_ordinary(machine, model):
    machine.write(".env", "TOKEN=abc\n")
    write, secret = call("fs.write", path="a", content="x"), call("fs.read", path=".env")
    model.script(write, "I could not.", together(write, secret), "Half done.")
    refused = machine.execute("write it")
    assert (refused.returncode, refused.stdout) == (6, "I could not.\n")
    assert "needs approval" in model.results[0] and not (machine.root / "a").exists()
    assert machine.execute("write it", "--auto-approve", "all").returncode == 6
    assert (machine.root / "a").exists() and "abc" not in model.told


def test_exit_codes_name_the_kind_of_failure(machine, model):
    assert machine.execute("/theme light").returncode == 0
    assert json.loads((machine.state / "config.json").read_text()) == {"theme": "light"}
    assert machine.execute("/theme pink").returncode == 2
    missing = machine.execute("/thmee")
    assert (missing.returncode, "Did you mean /theme?" in missing.stderr) == (4, True)
    failed = machine.execute("the script is empty")
    assert (failed.returncode, failed.stdout, failed.stderr.count("\n")) == (7, "", 1)
    assert machine.laintas(input="touch ran\n").returncode == 2
    assert machine.laintas("no-such-folder", "-e", "/help").returncode == 4
    assert machine.laintas("stop").returncode == 0
    assert not (machine.state / "core.sock").exists() and not (machine.root / "ran").exists()


def test_a_script_routes_each_line(machine, model):
    model.script("Because it is absent.")
    lines = "\ufeffmkdir sub\r\ncd sub; export K=7\r\necho $K > k.txt\nls absent.txt\n\nwhy did that fail?\n/cwd\n"
    done = machine.laintas("--script", *machine.flags, input=lines)
    assert (machine.root / "sub/k.txt").read_text() == "7\n"
    assert done.stdout.startswith("Because it is absent.\nworkspace")
    assert done.returncode == 1 and "No such file" in model.told
