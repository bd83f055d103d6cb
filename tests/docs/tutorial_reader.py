"""Follows the tutorial inside its project, and prints what a reader would see, as JSON.

It takes the name of a part, and then the lines to give to `manage.py`. A click is the request that
the page sends for it. The language model is a script.
"""

import io
import json
import shlex
import sys
from contextlib import redirect_stdout
from datetime import timedelta

import django
from django.core.management import execute_from_command_line


def manage(line):
    with redirect_stdout(io.StringIO()) as output:
        execute_from_command_line(shlex.split(line))
    return output.getvalue()


def count_customers(line):
    from copilot.testing import call, scripted_model

    question = {"model": "shop.customer", "measures": ["count"]}
    with scripted_model(call("show_kpis", query=question), ""):
        return manage(line).split()[-1]


def install(*commands, question):
    from django.apps import apps

    for line in commands:
        manage(line)
    customers = apps.get_model("shop.Customer").objects
    return {"answer": count_customers(question), "stored": customers.count()}


class Browser:
    def __init__(self, username):
        from django.test import Client

        self.client = Client(SERVER_NAME="127.0.0.1")
        assert self.client.login(username=username, password="tutorial")
        self.token = self.client.post("/copilot/embed/session").json()["token"]

    def send(self, method, route, body=None):
        response = self.client.generic(
            method,
            f"/copilot/embed/v1/{route}",
            "" if body is None else json.dumps(body),
            "application/json",
            headers={"Authorization": f"Bearer {self.token}"},
        )
        assert response.status_code < 300, response.getvalue()
        return response

    def chat(self, body, *replies):
        from copilot.testing import Answer, scripted_model

        with scripted_model(*replies, ""):
            return Answer.from_response(self.send("POST", "chat", body))

    def open(self, dashboard):
        return self.send("GET", f"{dashboard}/render").json()["widgets"][0]["block"]["rows"]


def stored_revenue(username):
    from django.apps import apps
    from django.db.models import Sum

    invoices = apps.get_model("shop.Invoice").objects
    paid = invoices.filter(customer__owner__username=username, status="paid")
    sums = paid.values_list("customer__country").annotate(sum=Sum("total")).order_by("-sum")
    return [[country, f"{total:.2f}"] for country, total in sums]


def use(access, send_subscriptions, *, question):
    import time_machine
    from django.apps import apps
    from django.utils import timezone

    from copilot.testing import call

    def ask(browser, reply):
        return browser.chat({"message": "A question", "conversationId": "tutorial"}, reply)

    def mark_as_paid(number):
        invoice = apps.get_model("shop.Invoice").objects.get(number=number)
        return ask(ana, call("shop.update_invoice", id=invoice.pk, status="paid")).blocks

    ana, bruno = Browser("ana"), Browser("bruno")
    seen = {"access": manage(access), "answer": count_customers(question)}
    seen["customers"] = (
        apps.get_model("shop.Customer").objects.filter(owner__username="ana").count()
    )
    seen["admin"] = ana.client.get("/admin/").text

    query = {"model": "shop.invoice", "measures": ["revenue"], "by": ["customer__country"]}
    [seen["chart"]] = ask(ana, call("show_bar_chart", title="Revenue", query=query)).blocks
    seen["stored"] = {name: stored_revenue(name) for name in ("ana", "bruno")}

    widget = ana.send("POST", "widgets", seen["chart"]).json()
    sales = {"title": "Sales", "layout": [{"widgetId": widget["id"]}]}
    key = ana.send("POST", "dashboards", sales).json()["id"]
    dashboard = f"dashboards/{key}"
    groups = [group["id"] for group in ana.send("GET", "share-targets").json()["groups"]]
    ana.send("PUT", f"{dashboard}/share", {"users": [], "groups": groups})
    seen["dashboard"] = {"ana": ana.open(dashboard), "bruno": bruno.open(dashboard)}

    [card] = mark_as_paid("INV-4")
    seen["stored while the card waits"] = stored_revenue("ana")
    ana.chat({"confirm": {"id": card["id"], "approved": True}})
    seen["after"] = {"dashboard": ana.open(dashboard), "stored": stored_revenue("ana")}
    seen["history"] = apps.get_model("admin.LogEntry").objects.count()
    seen["cards for another's invoice"] = mark_as_paid("INV-6")

    weekly = {"dashboardId": key, "schedule": {"every": "week"}, "groups": groups}
    subscription = ana.send("POST", "subscriptions", weekly).json()
    with redirect_stdout(io.StringIO()) as terminal:
        ana.send("POST", f"subscriptions/{subscription['id']}/send")
    seen["sent now"] = terminal.getvalue()
    seen["sent early"] = manage(send_subscriptions)
    with time_machine.travel(timezone.now() + timedelta(days=7)):
        seen["sent in a week"] = manage(send_subscriptions)
    return seen


if __name__ == "__main__":
    django.setup()
    part, question, *commands = sys.argv[1:]
    print(json.dumps({"install": install, "use": use}[part](*commands, question=question)))
