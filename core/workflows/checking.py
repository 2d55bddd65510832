"""What must hold between a workflow's steps, checked before any of them runs."""

from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter

from laintas.core.workflows import quoting, values
from laintas.core.workflows.definition import Condition, Fault, Step, Workflow, Written, every

OWN_OUTPUTS = {"task": ["output"], "run": ["output", "exit_code"], "gate": ["output"], "steps": ["iterations"]}


def check(workflow: Workflow) -> None:
    """Also puts the steps in order."""
    workflow.steps = _ordered(workflow.steps)
    for given in workflow.inputs.values():
        for name in values.references(given.default) if given.default else ():
            if name.text != "project.test":
                raise Fault(name.line, "the only value that a default can use is `project.test`.")
    for written in workflow.outputs.values():
        for name in values.references(written):
            _source(workflow, name)
    for step in every(workflow.steps):
        _check_step(workflow, step)


def _ordered(steps: list[Step]) -> list[Step]:
    """As written, except that each comes after those that it needs."""
    beside = {step.id: step for step in steps}
    for step in steps:
        step.steps = _ordered(step.steps)
        for need in step.needs:
            if need.text not in beside:
                raise Fault(
                    need.line, f"there is no step `{need.text}` beside `{step.id}`.{_near(need.text, [*beside])}"
                )
    try:
        for name in TopologicalSorter({one.id: [need.text for need in one.needs] for one in steps}).static_order():
            for need in beside[name].needs:
                beside[name].after |= {need.text, *beside[need.text].after}
    except CycleError as error:
        ring = error.args[1]
        raise Fault(beside[ring[0]].needs[0].line, f"these steps form a cycle: {' → '.join(ring)}.") from None
    placed: dict[str, Step] = {}
    for step in steps:
        missing = [beside[name] for name in step.after if name not in placed]
        placed |= {one.id: one for one in (*sorted(missing, key=lambda one: (len(one.after), one.line)), step)}
    return list(placed.values())


def _near(name: str, names: list[str]) -> str:
    return "".join(f" Did you mean `{near}`?" for near in get_close_matches(name, names, 1))


def _source(workflow: Workflow, name: Written) -> Step | None:
    """The step that a value comes from, if not from the inputs."""
    match name.text.split("."):
        case ["inputs", given]:
            if given not in workflow.inputs:
                raise Fault(name.line, f"there is no input `{given}`.{_near(given, [*workflow.inputs])}")
            return None
        case ["steps", step, *_] if step not in workflow.by_id:
            raise Fault(name.line, f"there is no step `{step}`.{_near(step, [*workflow.by_id])}")
        case ["steps", step, "status"]:
            return workflow.by_id[step]
        case ["steps", step, "outputs", output]:
            source = workflow.by_id[step]
            if output not in (has := [*OWN_OUTPUTS[source.kind], *source.outputs]):
                raise Fault(name.line, f"`{step}` has no output `{output}`. It has {', '.join(has)}.")
            return source
    forms = "`inputs.NAME`, `steps.ID.status` or `steps.ID.outputs.NAME`"
    raise Fault(name.line, f"`{name.text[:80]}` is not a value. Use {forms}.")


def _tested(workflow: Workflow, test: Condition | None) -> Step | None:
    return _source(workflow, Written(test.subject, test.line)) if test and test.subject else None


def _check_step(workflow: Workflow, step: Step) -> None:
    def unfinished(line: int, source: Step) -> Fault:
        return Fault(line, f"`{source.id}` may not have run by then. Add it to the `needs` of `{step.id}`.")

    for written in (step.body, *step.env.values()):
        for name in values.references(written):
            source = _source(workflow, name)
            # In a loop, a later step's value is that of the round before.
            earlier_round = (
                source and step.loop and source.loop is step.loop and (source is step or source.follows(step))
            )
            if source and not step.follows(source) and not earlier_round:
                raise unfinished(name.line, source)
    if step.condition and (source := _tested(workflow, step.condition)) and not step.follows(source):
        raise unfinished(step.condition.line, source)
    if step.until and not ((source := _tested(workflow, step.until)) and step in source.outwards()[1:]):
        raise Fault(step.until.line, "`until` must test a step of its own loop.")
    for variable, written in step.env.items():
        if "-" in variable:
            raise Fault(written.line, f"`{variable}` cannot be a variable's name.")
    if step.kind == "run":
        quoting.command(step, lambda _: "")
