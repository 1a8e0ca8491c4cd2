from datetime import datetime

import pytest
import xlsxwriter
from readers.reading import catalog_of, events_of

from floorwalker import InputError

PRODUCTS = [["ID", "Title", "Price", "Barcode"], [42, "Desk", 1.299, 5051234567890], ["0042", "Lamp", 35, None]]


def workbook(folder, **sheets):
    """Each sheet begins with an empty row and an empty column."""
    with xlsxwriter.Workbook(folder / "book", {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 1, row)
                if "#REF!" in row:
                    sheet.write_formula(number, 1 + row.index("#REF!"), "=A1", None, "#REF!")
    return folder / "book"


def test_the_sheet_of_products_is_found_and_its_numbers_are_not_doubted(tmp_path):
    catalog, _ = catalog_of(workbook(tmp_path, Notes=[["Title"], ["June"]], Empty=[], Stock=[["June"], [], *PRODUCTS]))
    assert catalog.select("id", "title", "price", "barcode").rows() == [
        ("42", "Desk", 1.299, "5051234567890"),
        ("0042", "Lamp", 35, None),
    ]


def test_two_likely_sheets_are_not_chosen_between(tmp_path):
    path = workbook(tmp_path, May=PRODUCTS, June=PRODUCTS[:2])
    with pytest.raises(InputError, match=r"'May', 'June'.*--sheet"):
        catalog_of(path)
    assert catalog_of(path, sheet="June")[0].height == 1


def test_an_error_in_a_cell_is_not_an_empty_cell(tmp_path):
    path = workbook(tmp_path, Stock=[PRODUCTS[0], [1, "Desk", 9.5], [2, "Mug", "#REF!"]])
    assert catalog_of(path)[1] == ["row 4: price '#REF!' is not a number"]


def test_dates_are_read_from_their_values(tmp_path):
    time = datetime(2025, 2, 1, 9, 30, 5)
    events, _ = events_of(workbook(tmp_path, Log=[["time", "event", "item"], [time, "view", 42]]))
    assert events.select("time", "item").rows() == [(time, "42")]


def test_numbers_and_text_in_one_column_are_each_read_as_what_they_are(tmp_path):
    rows = [["id", "title", "price"], [1, "Nail", 1.299], [2, "Mug", "12,50"], [3, "Desk", "1.299"], [4, "Rug", 80]]
    assert catalog_of(workbook(tmp_path, Stock=rows))[0]["price"].to_list() == [1.299, 12.5, 1299, 80]
