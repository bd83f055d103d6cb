"""The raw material. Every company and person made from it is invented."""

from demo.models import Customer, Product


def _split(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


TEAMS = _split("Enterprise, Mid-market")

FIRST_NAMES = _split("""Aisha, Beatriz, Camila, Chen, Daniel, Elena, Felix, Gabriel, Hannah, Ines,
    Jonas, Kenji, Laura, Lucas, Mateo, Nadia, Oliver, Priya, Rafael, Sofia, Tomas, Yara""")
LAST_NAMES = _split("""Almeida, Becker, Carter, Duarte, Evans, Fischer, Garcia, Hughes, Ito, Khan,
    Larsen, Moreau, Nguyen, Okafor, Patel, Ribeiro, Schmidt, Torres, Walker, Young""")
JOB_TITLES = _split("""Chief Executive, Finance Director, Head of IT, Office Manager,
    Operations Manager, Procurement Lead""")

NAME_STARTS = _split("""Alder, Amber, Ash, Birch, Blue, Bright, Cedar, Clear, Copper, Elm, Fair,
    Fern, Gold, Green, Hazel, High, Iron, Lake, Maple, Oak, Pine, Red, River, Silver, Stone""")
NAME_ENDS = _split("""bank, bridge, brook, crest, dale, field, ford, gate, grove, haven, hill, line,
    mark, mont, point, port, ridge, view, way, wood""")
TRADES = {
    Customer.Industry.EDUCATION: _split("Academy, College, Learning"),
    Customer.Industry.ENERGY: _split("Energy, Power, Solar"),
    Customer.Industry.FINANCE: _split("Capital, Credit, Insurance"),
    Customer.Industry.HEALTHCARE: _split("Clinics, Health, Pharma"),
    Customer.Industry.LOGISTICS: _split("Freight, Logistics, Shipping"),
    Customer.Industry.MANUFACTURING: _split("Industries, Plastics, Steel"),
    Customer.Industry.RETAIL: _split("Foods, Markets, Outfitters"),
    Customer.Industry.TECHNOLOGY: _split("Labs, Robotics, Software"),
}

#: Country: its calling code and cities. The more cities, the more customers.
COUNTRIES = {
    "Brazil": (55, _split("São Paulo, Rio de Janeiro, Curitiba, Recife, Belo Horizonte")),
    "Canada": (1, _split("Toronto, Vancouver")),
    "France": (33, _split("Paris, Lyon")),
    "Germany": (49, _split("Berlin, Hamburg, Munich")),
    "Mexico": (52, _split("Monterrey, Guadalajara")),
    "Portugal": (351, _split("Lisbon, Porto")),
    "United Kingdom": (44, _split("London, Manchester")),
    "United States": (1, _split("Austin, Boston, Chicago, Denver, New York, Seattle")),
}

#: Category: each product's name, list price and largest order.
PRODUCTS = {
    Product.Category.HARDWARE: [
        ("Barcode Scanner", "189.90", 12),
        ("Label Printer", "349.00", 6),
        ("Rugged Tablet", "729.00", 8),
        ("Warehouse Gateway", "1240.00", 3),
    ],
    Product.Category.SERVICES: [
        ("Consulting Day", "1100.00", 5),
        ("Data Migration", "2800.00", 1),
        ("Onboarding Package", "1500.00", 1),
        ("Training Workshop", "850.00", 3),
    ],
    Product.Category.SOFTWARE: [
        ("Analytics Add-on", "119.00", 20),
        ("API Access", "499.00", 2),
        ("Inventory Pro Seat", "79.50", 60),
        ("Inventory Starter Seat", "29.90", 40),
    ],
    Product.Category.SUPPORT: [
        ("Extended Warranty", "95.00", 12),
        ("Premium Support", "1900.00", 1),
        ("Standard Support", "600.00", 1),
    ],
}

DEALS = _split("""Analytics pilot, Annual renewal, Hardware refresh, New warehouse rollout,
    Pro upgrade, Seat expansion, Staff training, Support upgrade""")
TASKS = _split("""Book the quarterly review, Call about the renewal, Check on the onboarding,
    Confirm the billing address, Prepare a demo, Send the new price list, Send the proposal""")
NOTES = [
    "Asked for a volume discount on the next order.",
    "Budget for next year is decided in the last quarter.",
    "Comparing us with a cheaper competitor. Support is our advantage.",
    "Happy with the rollout and willing to be a reference.",
    "Opening a second warehouse and will need more scanners.",
    "Prefers a call in the morning to e-mail.",
    "The last delivery was late. Promised to follow the next one closely.",
    "Wants every invoice to carry a purchase order number.",
]
