from copilot.pages.capabilities import Section

URL = "/embed/v1/capabilities"


def curate(caller, sections):
    return [Section("help", "Help", starters=[f"What should {caller.name} do today?"]), sections[0]]


def sections_of(client):
    return {section["key"]: section for section in client.get(URL).json()["sections"]}


def labels(chips):
    return [chip["label"] for chip in chips]


def test_there_is_a_section_for_each_family_that_the_user_has(api, ana, olga):
    sections = sections_of(api(ana))
    assert {"shop.customer", "shop.invoice", "shop", "charts"} <= set(sections)
    assert "Refund invoice" in sections["shop"]["description"]
    assert "Count the invoices by status" in labels(sections["shop.invoice"]["starters"])
    assert not [key for key in sections_of(api(olga)) if key.startswith(("shop", "charts"))]


def test_a_section_promises_no_more_than_the_token_allows(api, ana):
    section = sections_of(api(ana, scopes=["read"]))["shop.customer"]
    assert section["description"] == "You can search and view them."


def test_a_host_curates_sections_and_starters(api, ana, settings):
    settings.COPILOT_CAPABILITIES = f"{__name__}.curate"
    answer = api(ana).get(URL).json()
    assert [section["title"] for section in answer["sections"]] == ["Help", "Customers"]
    assert labels(answer["starters"])[0] == "What should Ana Lima do today?"


def test_starters_fit_a_record_that_the_user_may_see(api, ana, shop):
    mine = api(ana).get(URL, {"model": "shop.customer", "id": shop.acme.pk}).json()
    assert mine["page"] == "Customer: Acme"
    assert "Show the invoices of this customer" in labels(mine["starters"])
    hidden = api(ana).get(URL, {"model": "shop.customer", "id": shop.cobalt.pk}).json()
    assert hidden == api(ana).get(URL).json()


def test_with_no_model_the_chat_is_told_how_to_connect_one(api, ana):
    assert "COPILOT_PROVIDER" in api(ana).get(URL).json()["notice"]
