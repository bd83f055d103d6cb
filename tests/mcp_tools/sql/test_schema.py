import mcp_tools
from mcp_tools.sql.schema import describe_schema
from mcp_tools.testing import call_tool, caller_for, temporary_registry
from tests.shop.models import Customer


def described(user, table):
    [found] = call_tool(user, "db_schema", {"tables": [table]}).result["tables"]
    return found, {column.pop("name"): column for column in found["columns"]}


def test_it_lists_the_users_tables(ana, database_vendor):
    schema = call_tool(ana, "db_schema").result
    assert schema["dialect"] == database_vendor
    assert [table["name"].removeprefix("shop_") for table in schema["tables"]] == [
        *("customer", "customer_tags", "invoice", "invoiceline", "note", "product", "tag")
    ]


def test_columns_have_types_choices_and_keys(ana):
    table, columns = described(ana, "SHOP_INVOICE")
    assert columns["id"] == {"type": "integer", "primary_key": True}
    assert columns["customer_id"] == {"type": "integer", "references": "shop_customer.id"}
    assert columns["status"]["choices"]["sent"] == "Awaiting payment"
    assert columns["due_on"] == {"type": "date", "nullable": True}
    assert columns["units"] == {"type": "integer"}
    assert table["glossary"] == {"overdue": "sent, and due before today"}
    assert [example["question"] for example in table["examples"]] == ["How much is unpaid?"]


def test_masks_are_marked_and_nothing_hidden_is_named(ana):
    table, columns = described(ana, "shop_customer")
    assert table["description"] == "Companies that buy from us."
    assert columns["email"]["masked"]
    assert "risk_note" not in columns
    assert "references" not in columns["owner_id"]


def test_a_hidden_table_is_unknown(ana):
    answer = call_tool(ana, "db_schema", {"tables": ["shop_payroll"]}).result
    assert answer["error"] == "unknown_table"


def test_glossary_and_examples_name_nothing_hidden(ana):
    with temporary_registry(replacing=[Customer]):

        @mcp_tools.register(Customer)
        class Tools(mcp_tools.ModelTools):
            fields = ["id", "name"]
            glossary = {
                "client": "a customer",
                "risky": "has a risk_note",
                "staff": "see shop_payroll",
                "private": "shop_note.author_id is set",
            }
            examples = [
                ("Named?", "SELECT id FROM shop_customer WHERE name = :name"),
                ("Risky?", "SELECT risk_note FROM shop_customer"),
                ("Quoted?", 'SELECT id FROM shop_customer WHERE name = "risk_note"'),
                ("Paid?", "SELECT salary FROM shop_payroll"),
            ]

        table, _columns = described(ana, "shop_customer")
    assert list(table["glossary"]) == ["client"]
    assert [example["question"] for example in table["examples"]] == ["Named?"]


def test_describing_makes_no_query_once_the_rights_are_known(ana, django_assert_num_queries):
    caller = caller_for(ana)
    assert caller.access.tools
    with django_assert_num_queries(0):
        assert len(describe_schema(caller)["tables"]) == 7
