"""A tea shop that uses all that a release can store, and the requests that show each part of it again."""

from gateway import Gateway, Json, fetch

ASK, CHAT, SHOP = "POST /v1/ask", "POST /v1/chat/completions", "/admin/kbs/shop"
FAQS = """\
id,question,answer,action
password,How do I reset my password?,Choose Forgot password on the sign-in page.,
password,I forgot my password,Choose Forgot password on the sign-in page.,
cards,Which credit cards do you accept?,Visa alone.,
cards,Can I pay by credit card?,Visa alone.,
human,I want to talk to a human,I am passing you to a colleague.,handoff
address,怎么修改收货地址,发货前，可以在订单详情页修改收货地址。,
address,收货地址填错了怎么办,发货前，可以在订单详情页修改收货地址。,
invoice,怎么开发票,在订单详情页点击“申请开票”。,
"""
SETTINGS = {
    "model": "large",
    "instructions": "You speak for a tea shop.",
    "fallback_text": "Please try later.",
    "no_answer_text": "We do not know.",
    "min_relevance": -1,
    "refresh_after": "1h",
    "refresh_min_hits": 500,
    "max_stale": "12h",
    "paid_refresh": False,
    "topics": [{"words": ["balance"], "cache": "never"}, {"words": ["stock"], "cache": "coalesce"}],
    "time_zone": "Asia/Shanghai",
    "budget": {"daily_soft": "20", "daily_hard": "30", "monthly_soft": "200", "monthly_hard": "300"},
    "vary_by_profile": ["plan"],
    "vary_by_context": ["sku"],
    "private_patterns": ["TEA-\\d{6}"],
    "retention": "90d",
}
SAME, DIFFERENT = '{"same": [1]}', '{"same": []}'
STEEP, REFUND, WRAP = (
    "How long should I steep green tea?",
    "How do I get a refund?",
    "Do you offer gift wrapping?",
)
LEARNED = "The website rejects my password after the holidays"
BARRED = "Hi, how do I reset my password please?"


def ask(question: str, kb: str = "shop", **fields: Json) -> Json:
    return {"question": question, "kb": kb} | fields


def chat(question: str, **fields: Json) -> Json:
    messages = [{"role": "system", "content": "You sell tea."}, {"role": "user", "content": question}]
    return {"model": "large", "messages": messages} | fields


def write(gateway: Gateway) -> dict[str, str]:
    """Gives the keys and tokens, by name."""
    write_knowledge(gateway)
    keys = write_access(gateway)
    write_answers(gateway, keys)
    gateway.send("PUT /admin/states", {"kb": "closed", "force": "cache_only"})
    gateway.send("PUT /admin/states", {"model": "large", "force": "closed"})
    return keys


def write_knowledge(gateway: Gateway) -> None:
    send = gateway.send
    send(f"PUT {SHOP}", SETTINGS)
    send("PUT /admin/kbs/closed", {"fallback_text": "We are closed."})
    send("PUT /admin/kbs/bumped", {"min_relevance": -1})
    send("PUT /admin/kbs/points", {"per_customer": True, "min_relevance": -1})
    send("PUT /admin/kbs/spent", {"budget": {"monthly_hard": "0.000001"}, "min_relevance": -1})
    send("PUT /admin/kbs/gone", {"min_relevance": -1})
    send("PUT /admin/kbs/service", {"origin_url": "https://answers.invalid/answer"})
    send("PUT /admin/kbs/trial", {"shadow": True, "min_relevance": -1})
    for kb in ["shop", "bumped", "points", "spent", "gone", "trial"]:
        text = "Steep green tea for two minutes. Refunds take three days."
        send(f"PUT /admin/kbs/{kb}/documents/guide", {"title": "Guide", "text": text})
    send(f"POST {SHOP}/faqs/import", FAQS)
    cards = ["Which credit cards do you accept?", "Can I pay by credit card?"]
    send(f"PUT {SHOP}/faqs/cards", {"questions": cards, "answer": "Visa, Mastercard and UnionPay."})
    send(f"DELETE {SHOP}/faqs/invoice")
    terms = {"only_for": {"plan": ["gold"]}, "valid_from": "2020-01-01", "valid_until": "2199-12-31"}
    send(f"PUT {SHOP}/faqs/lounge", {"questions": ["Is there a lounge?"], "answer": "Upstairs."} | terms)
    cancel = {"questions": ["Close my account"], "answer": "Done.", "exact_only": True, "action": "close"}
    send(f"PUT {SHOP}/faqs/close", cancel)
    send(f"PUT {SHOP}/documents/delivery", {"title": "配送", "text": "寄往新疆的包裹需要九天送达。"})
    send(f"PUT {SHOP}/documents/delivery", {"title": "配送", "text": "寄往新疆的包裹需要七天送达。"})
    for customer, plan in [("ann", "gold"), ("eve", "gold"), ("bob", "basic")]:
        send(f"PUT {SHOP}/customers/{customer}", {"plan": plan, "nickname": customer.title()})


def write_access(gateway: Gateway) -> dict[str, str]:
    grants = {
        "owner": {"role": "admin"},
        "manager": {"role": "admin", "kbs": ["shop"]},
        "editor": {"role": "editor", "kbs": ["shop", "gone"]},
        "orphan": {"role": "admin", "kbs": ["gone"]},
        "reader": {"role": "read_only"},
        "server": {"role": "server", "requests_per_minute": 900, "misses_per_minute": 90},
        "thrifty": {"role": "server", "budget": {"monthly_hard": "0.000001"}},
        "revoked": {"role": "server"},
    }
    keys = {name: gateway.send("POST /admin/keys", {"name": name} | it)["key"] for name, it in grants.items()}
    gateway.send("DELETE /admin/keys/revoked")
    for name in ["live token", "revoked token"]:
        token = gateway.send(
            "POST /v1/visitor-tokens", {"kb": "shop", "customer_id": "ann"}, key=keys["server"]
        )
        keys[name] = token["token"]
    gateway.send(f"DELETE /v1/visitor-tokens/{token['id']}", key=keys["server"])
    return keys


def write_answers(gateway: Gateway, keys: dict[str, str]) -> None:
    send = gateway.send
    # The judge joins two wordings into one intent, on each route. Those of `bumped` then lose their answer.
    for first, second in [
        (ask(REFUND, "bumped"), ask("I want my money back", "bumped")),
        (chat(REFUND), chat("I want my money back")),
    ]:
        route = CHAT if "messages" in first else ASK
        send(route, first, "Refunds take three days.")
        send(route, second, "You have it back in three days.", SAME)
    send("POST /admin/kbs/bumped/version")
    send(CHAT, chat("普洱茶怎么保存"), "放在阴凉干燥处。", DIFFERENT)
    send(CHAT, chat(WRAP), "We do not wrap.", DIFFERENT)
    send("POST /admin/kbs/default/purge", {"question": WRAP})

    send(ASK, ask(LEARNED), "[[faq:1]]", SAME)
    send(ASK, ask(STEEP, conversation_id="talk"), "[[sources:1]]Two minutes.", DIFFERENT, key=keys["server"])
    send(ASK, ask("How much is shipping?", customer_id="ann"), "It is free on the gold plan.", DIFFERENT)
    send(ASK, ask("这个包邮吗", context={"sku": "A1"}), "A1 包邮。", DIFFERENT)
    send(ASK, ask("How many points do I have?", "points", customer_id="ann"), "Ninety.")
    send(ASK, ask("Who owns the company?"), "[[no_answer]] I do not know.")
    send(ASK, ask(STEEP, "spent"), "Two minutes.", key=keys["thrifty"])
    send(ASK, ask(STEEP, "gone"), "Two minutes.")
    send("DELETE /admin/kbs/gone")

    for question in [STEEP, "I forgot my password", "请问如何修改收货地址"]:
        assert send(ASK, ask(question))["cache"]["tier"] != "origin"
    wrong = {"id": send(ASK, ask(BARRED))["id"], "verdict": "wrong"}
    assert send("POST /v1/feedback", wrong)["effect"] == "barred"
    doubted = {"id": send(ASK, ask("For how long should I steep green tea?"))["id"], "verdict": "wrong"}
    send("POST /v1/feedback", doubted, key=keys["server"])
    # In shadow mode, each hit that would have been served is audited.
    for opening in ["", "Hi, ", "Hello, ", "Hey, ", "Hi there, ", "Hello there, ", "Please, "]:
        send(ASK, ask(opening + STEEP, "trial"), "Two minutes.", SAME)
    assert send(ASK, ask("How can I reset my password?"))["cache"]["tier"] == "semantic"


def leave_in_the_spool(gateway: Gateway) -> None:
    """Of this request, nothing is stored but its call."""
    gateway.model.script(("Two minutes.",))
    assert fetch("POST", gateway.url + CHAT.split()[1], chat(STEEP, n=2), gateway.key)[0] == 200


def read(gateway: Gateway, keys: dict[str, str], has_redis: bool) -> None:
    read_content(gateway)
    read_access(gateway, keys)
    read_answers(gateway, keys)
    if has_redis:
        # The database knows neither this wording nor the conversation.
        gateway.record(ASK, ask("How can I reset my password?"), gives="exact same_question")
        follow_up = ask("And how long for that one?", conversation_id="talk")
        gateway.record(ASK, follow_up, STEEP, key=keys["server"], gives="memory same_question")
    # The history reaches back to the import.
    gateway.record(f"POST {SHOP}/restore", {"revision": 2})
    assert "Visa alone." in str(gateway.record(f"GET {SHOP}/faqs"))
    gateway.record(f"GET {SHOP}/documents/delivery", gives="404")


def read_content(gateway: Gateway) -> None:
    record = gateway.record
    for group in ["kb,key,model,purpose", "day,tier"]:
        record(f"GET /admin/usage?from=2100-01-01&to=2100-02-01&group_by={group}")
    for kb in record("GET /admin/kbs")["data"]:
        record(f"GET /admin/kbs/{kb['name']}")
        record(f"GET /admin/kbs/{kb['name']}/versions")
        for intent in record(f"GET /admin/kbs/{kb['name']}/intents")["data"]:
            record(f"GET /admin/kbs/{kb['name']}/intents/{intent['id']}")
    for part in ["faqs", "documents", "unanswered", "findings"]:
        assert record(f"GET {SHOP}/{part}")["data"], part
    for part in ["documents/guide", "documents/delivery", "customers/ann", "customers/bob", "matching"]:
        record(f"GET {SHOP}/{part}")
    for kb in ["default", "trial"]:
        record(f"GET /admin/kbs/{kb}/matching")
    record("GET /admin/states")
    record("GET /admin/keys")


def read_access(gateway: Gateway, keys: dict[str, str]) -> None:
    for name, route, refusal in [
        ("owner", "GET /admin/kbs/closed", ""),
        ("manager", f"GET {SHOP}/customers/bob", ""),
        ("manager", "GET /admin/kbs/closed", "403"),
        ("editor", f"GET {SHOP}/faqs/cards", ""),
        ("editor", "GET /admin/usage", "403"),
        ("orphan", f"GET {SHOP}", "403"),
        ("reader", f"GET {SHOP}/faqs/close", ""),
        ("reader", f"DELETE {SHOP}/faqs/close", "403"),
        ("server", "GET /v1/documents/guide?kb=shop", ""),
        ("server", "GET /admin/keys", "403"),
        ("revoked", "GET /v1/models", "401"),
    ]:
        gateway.record(route, key=keys[name], gives=refusal)
    lounge = {"question": "Is there a lounge?"}
    gateway.record(ASK, lounge, key=keys["live token"], gives="memory faq_literal")
    gateway.record(ASK, lounge, key=keys["revoked token"], gives="401")


def read_answers(gateway: Gateway, keys: dict[str, str]) -> None:
    record = gateway.record
    record(ASK, ask("I want to talk to a human"), gives="memory faq_literal")
    assert record(ASK, ask(LEARNED), gives="exact same_question")["kind"] == "curated"
    record(ASK, ask("收货地址怎么修改"), gives="semantic same_intent")
    record(ASK, ask("Hi, how long should I steep the green tea?"), gives="semantic same_intent")
    record(CHAT, chat("Hi, I want my money back please"), gives="semantic same_intent")
    for request in [
        ask(STEEP),
        ask("How much is shipping?", customer_id="eve"),
        ask("这个包邮吗", context={"sku": "A1"}),
        ask("How many points do I have?", "points", customer_id="ann"),
    ]:
        record(ASK, request, gives="exact same_question")
    for question in [REFUND, "普洱茶怎么保存"]:
        record(CHAT, chat(question), gives="exact same_question")

    # One call refills an intent for all its phrasings.
    record(ASK, ask("I want my money back", "bumped"), "Refunds take a day.", gives="origin voided")
    record(ASK, ask(REFUND, "bumped"), gives="memory same_question")
    record(CHAT, chat(WRAP), "We wrap now.", gives="origin voided")
    record(ASK, ask(BARRED), "Write to us.", gives="origin barred")
    record(ASK, ask(WRAP, "closed"), gives="origin forced")
    record(ASK, ask(WRAP, "spent"), gives="origin hard_budget")
    record(ASK, ask(WRAP), key=keys["thrifty"], gives="origin hard_budget")
