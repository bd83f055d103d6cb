import csv
import io
import re

import pytest
from django.utils import translation
from PIL import Image

from dashboards.mail.formats import Column
from dashboards.mail.pictures import pictures_of
from dashboards.models import Dashboard, Widget
from tests.dashboards.conftest import NAMES, REVENUE, ok, save_dashboard
from tests.dashboards.subscriptions.conftest import id_of, next_mails, outcomes, share, subscribe
from tests.shop.models import Customer, Product
from tests.support.smtp import parts_of, text_of

BY_STATUS = {"model": "shop.invoice", "measures": ["total__sum"], "by": ["status"]}
PRODUCTS = {"type": "table", "title": "Products", "source": {"tool": "shop.list_product"}}


def mail_of(client, smtp, *specs, values=None, **fields):
    subscribe(client, dashboardId=id_of(save_dashboard(client, *specs, **fields)), values=values)
    return next_mails(smtp)["ana"]


def rows_of(file):
    return list(csv.reader(io.StringIO(file.get_content().lstrip("\ufeff"))))


def test_a_figure_with_nothing_to_compare_it_with_says_so(hers, smtp):
    period = {"field": "due_on", "start": "2000-01-01", "end": "2026-12-31"}
    average = {**BY_STATUS, "measures": ["total__avg"], "by": []}
    compared = {**average, "period": period, "compare": "previous_period"}
    subscribe(hers, dashboardId=id_of(save_dashboard(hers, {"type": "kpis", "query": compared})))

    text = text_of(next_mails(smtp)["ana"])

    assert "No earlier figure" in text
    assert "against \N{EN DASH}" not in text


def test_a_mail_has_figures_charts_files_and_the_error_of_a_widget_that_fails(hers, smtp):
    period = {"field": "due_on", "start": "2026-02-01", "end": "2026-02-28"}
    compared = {**BY_STATUS, "by": [], "period": period, "compare": "previous_period"}
    specs = [{"type": "kpis", "query": compared, "style": {"unit": "USD"}}, NAMES, REVENUE]
    url = save_dashboard(hers, *specs, {"type": "bar", "title": "Statuses", "query": BY_STATUS})
    Widget.objects.filter(spec__title="Revenue").update(spec={"title": "Revenue", "version": 9})
    subscribe(hers, dashboardId=id_of(url))
    mail = next_mails(smtp)["ana"]
    assert [part.get_content_type().partition("/")[2] for part in mail.walk()] == [
        *("mixed", "alternative", "plain", "related", "html", "png", "csv")
    ]
    text, html = text_of(mail), text_of(mail, "html")
    readings = [
        each["block"]["reading"]
        for each in ok(hers.get(f"{url}/render"))["widgets"]
        if "block" in each
    ]
    link = f"http://testserver/embed/dashboards/#{id_of(url)}"
    for expected in ("$50.50", "▼ -49.5% against $100.00", "This widget failed.", link, *readings):
        assert expected in text and expected in html
    assert "Paid | 100.00" in text
    [image], [file] = parts_of(mail, "image/png"), parts_of(mail, "text/csv")
    assert f'src="cid:{image["Content-ID"].strip("<>")}"' in html
    assert rows_of(file) == [["name"], ["Acme"], ["Birch & Son"]]
    assert outcomes(hers) == {"incomplete": 1}


def test_bars_are_as_long_as_their_figures(hers, smtp):
    spec = {"type": "bar", "query": BY_STATUS, "style": {"horizontal": True}}
    [part] = parts_of(mail_of(hers, smtp, spec), "image/png")
    image = Image.open(io.BytesIO(part.get_content())).convert("RGB")
    lengths = []
    for bar in range(3):
        line = [image.getpixel((x, image.height * (2 * bar + 1) // 6)) for x in range(image.width)]
        lengths.append(sum(blue - red > 120 for red, _green, blue in line))
    assert [length / max(lengths) for length in sorted(lengths)] == pytest.approx(
        [0.1, 0.505, 1], abs=0.01
    )


def test_every_type_of_block_is_shown(hers, smtp):
    sql = "SELECT number, status, due_on, total, id * 2 AS most FROM shop_invoice"
    plain = {"label": "number", "value": "total"}
    drawn = dict.fromkeys(["line", "area", "donut", "funnel"], plain) | {
        "scatter": {"value": ["total", "most"]},
        "heatmap": {**plain, "series": "status"},
    }
    written = {
        "list": plain,
        "progress": plain,
        "detail": {},
        "gauge": {"value": "total"},
        "timeline": {},
    }
    specs = [{"type": type, "sql": sql, "map": map} for type, map in (drawn | written).items()]
    mail = mail_of(hers, smtp, *specs)
    assert len(parts_of(mail, "image/png")) == len(drawn)
    assert "failed" not in text_of(mail)


def test_labels_that_the_charts_font_lacks_are_shown_in_a_table(hers, smtp):
    Product.objects.filter(name="Bolt").update(name="螺栓")
    mail = mail_of(hers, smtp, {"type": "bar", "sql": "SELECT name, price FROM shop_product"})
    assert not parts_of(mail, "image/png") and "螺栓" in text_of(mail, "html")


def test_titles_and_cells_stay_text(hers, smtp):
    Customer.objects.filter(name="Acme").update(name='=HYPERLINK("x")<img src=x>$\\frac{$')
    chart = {"type": "bar", "sql": "SELECT name, 1 AS n FROM shop_customer"}
    title = "<b>Q1</b>\r\nBcc: x@y.test =?utf-8?q?=0A?="
    mail = mail_of(hers, smtp, {**NAMES, "title": '"><script>'}, chart, title=title)
    assert mail["Subject"] == "<b>Q1</b> Bcc: x@y.test = ?utf-8?q?=0A?="
    assert mail.recipients == ["ana@shop.test"] and "Bcc" not in mail
    html = text_of(mail, "html")
    assert not re.search("<script|<img src=x|<b>Q1", html) and "&lt;img src=x&gt;" in html
    assert rows_of(*parts_of(mail, "text/csv"))[1][0].startswith("'=HYPERLINK")
    assert len(parts_of(mail, "image/png")) == 1


def test_filters_are_obeyed_and_named_and_a_lost_one_stops_the_mail(hers, smtp):
    filters = [{"name": "status", "type": "select", "field": "shop.invoice.status"}]
    mail = mail_of(hers, smtp, REVENUE, PRODUCTS, filters=filters, values={"status": "paid"})
    for expected in (
        "Status: Paid",
        "Sum: 100.00",
        "Not filtered by: Status",
        "?status=%22paid%22",
    ):
        assert expected in text_of(mail)
    Dashboard.objects.update(filters=[])
    assert next_mails(smtp)["ana"]["Subject"] == "Could not be computed: Sales"


def test_a_filters_label_is_read_as_each_recipient(hers, reps, smtp):
    filters = [{"name": "customer", "type": "select", "field": "shop.invoice.customer"}]
    dashboard = share(hers, save_dashboard(hers, REVENUE, filters=filters), groups=[reps.pk])
    values = {"customer": Customer.objects.get(name="Acme").pk}
    subscribe(hers, dashboardId=dashboard, groups=[reps.pk], values=values)
    mails = next_mails(smtp)
    assert "Customer: Acme" in text_of(mails["ana"])
    assert "Acme" not in text_of(mails["bruno"]) + text_of(mails["bruno"], "html")


def test_a_widget_is_sent_under_its_dashboards_filters(hers, smtp):
    filters = [{"name": "status", "type": "select", "field": "shop.invoice.status"}]
    save_dashboard(hers, REVENUE, filters=filters)
    subscribe(hers, widgetId=Widget.objects.get().pk, values={"status": "sent"})
    assert "Sum: 50.50" in text_of(next_mails(smtp)["ana"])


def test_a_long_table_shows_its_start_and_attaches_the_rest_if_it_fits(hers, smtp, settings):
    Product.objects.bulk_create(Product(name=f"Part {n:040}", price=n) for n in range(600))
    mail = mail_of(hers, smtp, PRODUCTS)
    assert "Showing 10 of 602 rows." in text_of(mail)
    assert len(rows_of(*parts_of(mail, "text/csv"))) == 603
    settings.COPILOT_MAX_MAIL_BYTES = 46_000
    mail = next_mails(smtp)["ana"]
    assert len(mail.raw) <= 46_000
    assert "All rows" not in text_of(mail)


def test_each_gets_the_language_and_zone_that_they_last_used(hers, his, reps, smtp):
    dashboard = share(hers, save_dashboard(hers, REVENUE), groups=[reps.pk])
    subscribe(hers, dashboardId=dashboard, groups=[reps.pk], timeZone="Asia/Tokyo")
    ok(
        his.get(
            "/embed/v1/dashboards?timeZone=America/Sao_Paulo", headers={"Accept-Language": "pt-BR"}
        )
    )
    ok(his.get("/embed/v1/dashboards"))  # which states neither
    texts = {name: text_of(mail).splitlines() for name, mail in next_mails(smtp).items()}
    assert texts["ana"][1].endswith("(Asia/Tokyo)") and "Sum: 160.50" in texts["ana"]
    assert texts["bruno"][1].endswith("(America/Sao_Paulo)") and "Sum: 900,00" in texts["bruno"]
    assert any(line.startswith("Abrir o painel") for line in texts["bruno"])


class TestCharts:
    @pytest.fixture(autouse=True)
    def _tools_run_on_other_threads(self):
        """These need no database."""

    def picture(self, type, rows, **style):
        block = {
            "type": type,
            "columns": ["day", "part", "n"],
            "types": ["date", "text", "integer"],
            "rows": [[f"2026-01-{day:02}", part, n] for day, part, n in rows],
            "map": {"label": "day", "value": "n", "series": any(row[1] for row in rows) and "part"},
            "hints": {"day": {"isPeriod": True}},
            "style": style,
        }
        [picture] = pictures_of(block)
        return picture.png

    def test_periods_that_are_ranked_each_keep_their_name(self):
        ranked = [(day, "", 20 - at) for at, day in enumerate([5, 1, 9, 3, 7, 2])]
        assert self.picture("bar", ranked) == self.picture("bar", ranked, horizontal=True)
        timed = sorted(ranked)
        assert self.picture("bar", timed) != self.picture("bar", timed, horizontal=True)

    def test_a_stack_is_not_drawn_without_some_of_its_parts(self):
        rows = [(day, part, 5) for day in (1, 2) for part in "abcdefghijkl"]
        assert self.picture("bar", rows, stacked=True) == self.picture("bar", rows)

    def test_a_gap_in_a_stacked_area_adds_nothing(self):
        rows = [(1, "a", 5), (3, "a", 5), (1, "b", 2), (2, "b", 2), (3, "b", 2)]
        filled = [*rows, (2, "a", 0)]
        assert self.picture("area", rows, stacked=True) == self.picture(
            "area", filled, stacked=True
        )


class TestCells:
    @pytest.fixture(autouse=True)
    def _tools_run_on_other_threads(self):
        """These need no database."""

    @pytest.mark.parametrize(
        ("language", "type", "cell", "hint", "text"),
        [
            ("en", "decimal", "-1234.5", {"style": {"unit": "USD"}}, "-$1,234.50"),
            ("pt-br", "decimal", "1234.5", {"style": {"unit": "BRL"}}, "R$\xa01.234,50"),
            ("en", "decimal", "1.2345", {"style": {"unit": "USD"}, "places": 4}, "$1.2345"),
            ("en", "decimal", "0.1250000000", {}, "0.13"),
            ("en", "float", 0.004, {"style": {"unit": "kg"}}, "0.004\xa0kg"),
            ("en", "float", 0.2555, {"style": {"format": "percent"}}, "25.6%"),
            ("en", "integer", "9007199254740993", {}, "9,007,199,254,740,993"),
            ("en", "integer", 1234, {"isKey": True}, "1234"),
            ("en", "duration", "P0DT08H30M00S", {}, "8\xa0h 30\xa0min"),
            ("en", "date", "2026-04-01", {"isPeriod": True, "bucket": "quarter"}, "Q2 2026"),
            ("en", "date", "2026-04-01", {"isPeriod": True, "bucket": "month"}, "Apr 2026"),
            (
                "pt-br",
                "datetime",
                "2026-04-01T23:30:00-03:00",
                {"isPeriod": True},
                "1 de abr. de 2026 23:30",
            ),
        ],
    )
    def test_a_cell_is_written_as_on_the_page(self, language, type, cell, hint, text):
        block = {"columns": ["a"], "types": [type], "rows": [[cell]], "map": {}, "style": {}}
        with translation.override(language):
            assert Column(block | {"hints": {"a": hint}}, "a").text([cell]) == text
