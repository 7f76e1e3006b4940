"""Read the matrix's page."""


def names(page):
    return page.locator("tbody th").all_text_contents()


def cell(page, metric, column):
    row = page.locator("tbody tr", has=page.get_by_role("rowheader", name=metric, exact=True))
    return row.locator("button").nth(column)
