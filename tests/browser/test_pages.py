"""The pages that no errand in the other tests comes by are accessible too, and fit a phone."""

from playwright.sync_api import expect

ADMIN_PAGES = [
    "copilot/mcpserver/add/",
    "copilot/preferences/",
    "copilot/reviewqueue/",
    "copilot/verifiedquestion/",
    "copilot_dashboards/subscription/",
    "copilot_mcp/fieldrule/add/",
    "copilot_mcp/metricdefinition/add/",
]
_CLIPPED_TABLES = """() => [...document.querySelectorAll(".card:has(table), #budgets")]
    .filter((card) => card.scrollWidth > card.clientWidth).length"""


def test_the_demos_pages_in_portuguese(visitor, page):
    def check(state):
        visitor.audit(state)
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate(_CLIPPED_TABLES) == 0, state

    visitor.set_cookies(django_language="pt-br")
    visitor.go("/")
    expect(page.get_by_role("heading")).to_have_text("Entrar")
    check("login")

    visitor.sign_in("ana")
    visitor.go("/")
    expect(page.get_by_role("button", name="Sair")).to_be_visible()
    check("overview")
    page.get_by_role("link", name="Acme", exact=True).first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Acme")
    check("customer")
    page.get_by_role("link", name="INV-1001").click()
    expect(page.get_by_text("Falta pagar")).to_be_visible()
    check("invoice")

    visitor.expect_error("404")
    visitor.go("/customers/0/")
    expect(page.get_by_role("heading")).to_have_text("Página não encontrada")
    check("not-found")


def test_the_console_and_the_admins_other_pages(visitor, page):
    visitor.sign_in("admin")
    visitor.go("/admin/copilot/console/")
    tabs = page.locator("#content nav:has([aria-current=page])").first.get_by_role("link")
    paths = tabs.evaluate_all("(links) => links.map((link) => link.pathname)")
    assert len(paths) > 5
    for path in [*paths, *(f"/admin/{each}" for each in ADMIN_PAGES)]:
        visitor.go(path)
        visitor.audit(path.strip("/").replace("/", "-"), "#content")


def test_the_consoles_budgets_fit_a_phone_in_portuguese(visitor, page):
    visitor.sign_in("admin")
    visitor.set_cookies(django_language="pt-br")
    page.set_viewport_size({"width": 360, "height": 740})
    visitor.go("/admin/copilot/console/")
    expect(page.locator("#budgets")).to_contain_text("Renova em")
    assert page.evaluate(_CLIPPED_TABLES) == 0
