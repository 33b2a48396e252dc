"""A short conversation in which the assistant calls a tool."""

CALL = {"id": "1", "type": "function", "function": {"name": "find_order", "arguments": "{}"}}
CONVERSATION = [
    {"role": "user", "content": "Where is it?"},
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "Sent"},
    {"role": "assistant", "content": "On its way."},
]
