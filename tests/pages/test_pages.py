import json

from sweeper.pages.pages import embedded_json, render


def test_no_string_can_end_the_script_that_holds_it():
    data = {"name": "</script><!--<script>\u2028 \ud800 kernel<float>"}
    text = embedded_json(data)
    assert "<" not in text
    assert text.isascii()
    assert json.loads(text) == data


def test_numbers_that_json_lacks_become_null():
    assert embedded_json({"a": [1.5, (float("nan"), float("inf"))]}) == '{"a":[1.5,[null,null]]}'


def test_the_base_page_holds_its_own_styles():
    page = render("pages/page.html")
    assert "--freeze:" in page
    assert "default-src 'none'" in page
