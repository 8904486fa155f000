"""Uses a gateway as any program written for OpenAI would. openai_client.rs runs it."""

import json

import openai

client = openai.OpenAI()
TOOLS = [{"type": "function", "function": {"name": "stock", "parameters": {"type": "object"}}}]


def asking(question, **fields):
    return {"model": "large", "messages": [{"role": "user", "content": question}], **fields}


def streamed(request):
    with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
        return stream.get_final_completion()


def raises(error, call):
    try:
        call()
    except error:
        return True
    return False


miss = client.chat.completions.with_raw_response.create(**asking("Do you sell teapots?"))
hit = client.chat.completions.with_raw_response.create(**asking("do you sell teapots"))
assert (miss.headers["x-cache"], hit.headers["x-cache"]) == ("MISS", "HIT")
answer = miss.parse().choices[0].message.content
assert answer and hit.parse().choices[0].message.content == answer
assert streamed(asking("Do you sell teapots?")).choices[0].message.content == answer

first, again = streamed(asking("普洱茶怎么保存")), streamed(asking("普洱茶怎么保存"))
assert first.choices[0].message.content == again.choices[0].message.content != answer
assert first.usage.total_tokens > again.usage.total_tokens == 0

request = asking("Is sencha in stock?", tools=TOOLS)
called = client.chat.completions.create(**request).choices[0].message
assert json.loads(called.tool_calls[0].function.arguments) == {"tea": "sencha"}
assert streamed(request).choices[0].message.tool_calls[0].function.name == "stock"
request["messages"] += [
    called,
    {"role": "tool", "tool_call_id": called.tool_calls[0].id, "content": "3 left"},
]
assert client.chat.completions.create(**request).choices[0].message.content

*_, forwarded, local = (model.id for model in client.models.list())
for model, dimensions in [(forwarded, 64), (local, 384)]:
    vectors = client.embeddings.create(model=model, input=["green tea", "绿茶"]).data
    assert [len(vector.embedding) for vector in vectors] == [dimensions, dimensions]

assert raises(openai.APIError, lambda: streamed(asking("Break off.")))
assert raises(openai.NotFoundError, lambda: streamed(asking("Hello", model="missing")))
assert raises(openai.AuthenticationError, openai.OpenAI(api_key="wrong").models.list)
