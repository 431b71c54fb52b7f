"""Checked by mypy alone, which also fails on an ignore that is not needed."""

from typing_extensions import assert_type

from agentdrift import configure, guard, llm, observe, tool


@observe(agent="a", prompt_version=17)
@guard
@tool(type="retrieval")
@llm
def count(text: str) -> int:
    return len(text)


assert_type(count("text"), int)
count(1)  # type: ignore[arg-type]
configure(capture_io="no")  # type: ignore[arg-type]
