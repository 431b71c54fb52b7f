"""A LangGraph agent, instrumented by OpenInference and sent by OpenTelemetry's Python exporter."""

import os

from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider(resource=Resource.create({"service.name": "langgraph-helper"}))
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
LangChainInstrumentor().instrument(tracer_provider=provider)


def look_up_order(id: str) -> str:
    """Gives an order's status."""
    return "shipped"


base_url = os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:8901/v1")
model = ChatOpenAI(model="gpt-4o-mini", base_url=base_url, api_key="stand-in").bind_tools([look_up_order])

graph = StateGraph(MessagesState)
graph.add_node("think", lambda state: {"messages": [model.invoke(state["messages"])]})
graph.add_node("tools", ToolNode([look_up_order]))
graph.add_edge(START, "think")
graph.add_conditional_edges("think", tools_condition)
graph.add_edge("tools", "think")

print(graph.compile().invoke({"messages": [("user", "Where is order 7?")]})["messages"][-1].content)
provider.shutdown()
