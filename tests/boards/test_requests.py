"""Both ends of the link agree on each request, although the agent can import no shared class."""

import ast
import inspect

from sweeper.agent.server import Agent
from sweeper.boards import board


def test_each_request_names_a_method_of_the_agent_and_fits_its_arguments():
    calls = [
        node
        for node in ast.walk(ast.parse(inspect.getsource(board)))
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "_ask"
    ]
    assert len(calls) > 10
    for call in calls:
        method = getattr(Agent, call.args[1].value)
        inspect.signature(method).bind(None, **{each.arg: None for each in call.keywords})
