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
    assert done.stdout == f"Because it is absent.\n{machine.root}/sub\n"
    assert done.returncode == 1 and "No such file" in model.told


def test_a_script_has_one_shell_and_never_runs_a_body_as_lines(machine, model):
    model.script("Shall I?", "Fine.", "Afresh.")
    lines = [
        *("x=5", "alias hi='echo yo'", "twice() { echo $1$1; }", "hi", "twice $x", "false", "echo $? >/dev/stderr"),
        *("if false; then", "touch ran", "fi", "cat <<E", "touch ran", "E", "echo a \\", "b", "echo a\0b"),
        *("what next?", "yes", "/new", "and now?", "sleep 0.1 &", "cd absent || exit", "touch ran"),
    ]
    done = machine.laintas("--script", *machine.flags, input="\n".join(lines))
    assert done.stdout == "yo\n55\ntouch ran\na b\nShall I?\nFine.\nAfresh.\n"
    assert done.returncode == 1 and done.stderr.startswith("1\nlaintas: line 16: A command cannot hold a NUL")
    assert not (machine.root / "ran").exists() and "what next?" not in model.told
    done = machine.laintas("--script", "--output-format", "json", input="echo hi\nwhile true; do\ntouch ran\n")
    assert (done.returncode, json.loads(done.stdout)) == (2, {"command": "echo hi", "exit": 0, "output": "hi\n"})


def test_a_script_joins_a_body_that_opens_on_the_next_line(machine, model):
    model.script("Then try again.")
    lines = [
        *("for word in one two", "do", "echo $word", "done", "if false", "then touch ran", "fi"),
        *("later()", "{", "touch ran", "}", "case a in", "b) touch ran;;", "esac"),
        *("if it fails, what should I do?", "/cwd ~", "/cwd"),
    ]
    done = machine.laintas("--script", *machine.flags, input="\n".join(lines))
    assert (done.returncode, done.stdout) == (0, f"one\ntwo\nThen try again.\n{machine.home}\n")
    assert not (machine.root / "ran").exists()


def test_a_mistyped_mode_is_refused_before_any_turn(machine, model):
    done = machine.execute("look around", "--mode", "reveiw")
    assert (done.returncode, model.requests) == (4, []) and "review" in done.stderr


def test_a_huge_piped_log_keeps_its_start_and_its_end(machine, model):
    model.script("The disk.")
    done = machine.execute("what failed?", input="booted\n" + "all is well\n" * 1_000_000 + "disk full\n")
    assert (done.returncode, "from the middle" in done.stderr) == (0, True)
    assert "booted" in model.told and "disk full" in model.told
