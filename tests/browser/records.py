"""What these tests add to the demo's data: a script, run once in the site's shell."""

BIG = 2**53 + 1  # the first integer that a double cannot hold

# Dora and Elias each belong to one test, so that no other changes what it counts.
SCRIPT = f"""
from django.contrib.auth.models import User

twin = Customer.objects.get(name="Acme")
acme = twin.pk
twin.pk, twin.name = {BIG}, "Acme Holdings"
twin.save()
deals = {{{BIG}: "Harbour cranes", 9001: "Old tender", 9002: "Spare parts", 9003: "Dredging"}}
for pk, name in deals.items():
    Deal.objects.create(pk=pk, customer_id=acme, name=name, amount=5000, close_date="2031-03-01")

ana = User.objects.get(username="ana")
dora, elias = (
    User.objects.create(username=name, password=ana.password, is_staff=True)
    for name in ("dora", "elias")
)
ana.groups.get().user_set.add(dora, elias)
Conversation.objects.bulk_create(
    Conversation(user=dora, key=f"old-{{n}}", title=f"Pipeline, week {{n}}") for n in range(32)
)
QuotaRule.objects.create(scope="user", user=elias, max_tokens=50_000)
"""
